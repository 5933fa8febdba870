"""Non-local means, against a plain float64 version of docs/nlmeans.md."""

import itertools

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import volfilt

NOISE = 5.0


def filtered(array, taps, axes):
    for axis in axes:
        array = ndimage.correlate1d(array, taps, axis, mode="mirror")
    return array


def estimated_noise(image, axes, rician):
    residual = np.abs(filtered(image, [1, -2, 1], axes)) * np.sqrt(np.pi / 2 / 6 ** len(axes))
    counted = np.isfinite(residual) & (residual > 0)
    count, size, value = (
        filtered(np.where(counted, term, 0.0), np.ones(13), axes) for term in (1, residual, image)
    )
    share = 1 - 0.5 / np.maximum((value / size) ** 2 - 2.8, 0.5 / (np.pi / 2 - 1)) if rician else 1
    return np.where(count > 0, size / count / np.sqrt(share), 0)


@np.errstate(all="ignore")
def oracle(image, noise=None, rician=False, patch_radius=1, search_radius=2):
    image = image.astype(np.float64)
    patch, search = (
        np.minimum(r, np.subtract(image.shape, 1)) for r in (patch_radius, search_radius)
    )
    axes = np.flatnonzero(patch + search)
    if noise is None:
        noise = estimated_noise(image, axes, rician)
    noise = np.broadcast_to(noise, image.shape).astype(np.float64)
    guide = filtered(image, [1 / 8, 6 / 8, 1 / 8], axes)
    guide = np.where(np.isfinite(guide), guide, image)

    halo = 2 * patch + search
    margins = [(h, h) for h in halo]
    present = np.pad(np.isfinite(image), margins)
    guide = np.pad(guide, margins)
    values = np.where(present, np.pad(image**2 if rician else image, margins), 0)
    variance = np.pad(np.where(noise > 0, noise, 0), margins) ** 2 * (38 / 64) ** len(axes)
    box = np.ones(2 * patch + 1)

    total, weights = values / 4, 1 / 4
    for offset in itertools.product(*(range(-r, r + 1) for r in search)):
        if not any(offset):
            continue
        other, is_there, offered = (
            np.roll(each, offset, range(image.ndim)) for each in (guide, present, values)
        )
        squares = np.where(present & is_there, (guide - other) ** 2, 0)
        halfway = np.roll(variance, -(np.negative(offset) // 2), range(image.ndim))
        distance = ndimage.correlate(squares, box / box.size) / (2 * halfway)
        comparable = ndimage.minimum_filter(present == is_there, box.shape) & (halfway > 0)
        likeness = np.where(comparable, np.clip(1.5 - distance / 2, 0, 1) ** 2, 0)
        weight = ndimage.correlate(likeness, box / box.size)
        total, weights = total + weight * offered, weights + weight

    mean = (total / weights)[tuple(slice(h, h + n) for h, n in zip(halo, image.shape, strict=True))]
    result = np.sqrt(np.maximum(mean - 2 * noise**2, 0)) if rician else mean
    return np.where(np.isfinite(image) & (noise > 0), result, image)


def phantom(shape):
    """A bright ball on a ramp."""
    places = np.meshgrid(*(np.linspace(-1, 1, n) * (n > 1) for n in shape), indexing="ij")
    return 40 + 15 * places[-1] + 50 * (sum(place**2 for place in places) < 0.6)


def noisy(rng, shape=(9, 14, 33), dtype=np.float32):
    return (phantom(shape) + rng.normal(0, NOISE, shape)).astype(dtype)


def magnitude(rng, truth):
    real, imaginary = rng.normal(0, NOISE, (2, *truth.shape))
    return np.hypot(truth + real, imaginary).astype(np.float32)


def rms(array):
    return np.sqrt(np.mean(np.square(array)))


def assert_as_oracle(image, **settings):
    bound = (2e-6 if image.dtype == np.float32 else 1e-12) * image[np.isfinite(image)].max()
    result = volfilt.nlmeans(image, **settings)
    assert result.dtype == image.dtype
    assert_allclose(result, oracle(image, **settings), rtol=0, atol=bound)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("rician", [False, True])
@pytest.mark.parametrize("noise", [NOISE, None])
def test_the_defaults(rng, device, noise, rician, dtype):
    assert_as_oracle(noisy(rng, dtype=dtype), noise=noise, rician=rician)


@pytest.mark.parametrize(
    ("patch", "search"),
    [
        (0, 1),
        (2, 1),
        (1, (3, 1, 3)),
        ((0, 1, 1), (0, 4, 6)),
        ((0, 1, 1), 1),
        ((1, 0, 3), (1, 2, 0)),
    ],
)
def test_other_radii(rng, device, patch, search):
    assert_as_oracle(noisy(rng), patch_radius=patch, search_radius=search)


@pytest.mark.parametrize("shape", [(5, 19, 31), (2, 3, 2), (1, 20, 30), (37, 130), (70,)])
def test_thin_and_flat_images(rng, device, shape):
    assert_as_oracle(noisy(rng, shape))


def test_each_voxel_uses_its_own_noise(rng, device):
    image = noisy(rng)
    noise = np.full(image.shape, 3, np.uint8)
    noise[..., 11:], noise[..., 22:] = 9, 0
    assert_as_oracle(image, noise=noise, rician=True)
    result = volfilt.nlmeans(image, noise)
    assert_array_equal(result[..., :9], volfilt.nlmeans(image, 3)[..., :9])
    assert_array_equal(result[..., 13:20], volfilt.nlmeans(image, 9)[..., 13:20])
    assert_array_equal(result[..., 22:], image[..., 22:])


@pytest.mark.parametrize("noise", [NOISE, None])
def test_what_is_not_finite_stays_and_does_not_spread(rng, device, noise):
    image = noisy(rng)
    image[4, 7, 9], image[0, 0, 0], image[2, 9, 20], image[:, :, 28] = (
        np.nan,
        np.inf,
        -np.inf,
        np.nan,
    )
    with pytest.warns(volfilt.FilterWarning, match="negative"):
        assert_as_oracle(image, noise=noise, rician=True)
    assert_array_equal(np.isfinite(volfilt.nlmeans(image, noise)), np.isfinite(image))


@pytest.mark.parametrize("value", [0, 0.1, 1234.5])
def test_a_constant_image(device, value):
    image = np.full((5, 9, 11), value, np.float32)
    assert_array_equal(volfilt.nlmeans(image, rician=True), image)
    assert_allclose(volfilt.nlmeans(image, NOISE), image, rtol=2e-6)


def test_a_mask_only_says_where(rng, device):
    image = noisy(rng, (9, 40, 33))
    mask = rng.random(image.shape) < 0.5
    mask[:, 12:] = False
    expected = np.where(mask, volfilt.nlmeans(image), image)
    assert_array_equal(volfilt.nlmeans(image, mask=mask), expected)


@pytest.mark.parametrize("noise", [NOISE, None])
def test_it_removes_noise_and_the_rician_bias(rng, device, noise):
    truth = phantom((24, 30, 36))
    truth[:, :, :14] = 8
    image = magnitude(rng, truth)
    result = volfilt.nlmeans(image, noise, rician=True)
    assert rms(result - truth) < NOISE / 3
    bias_before, bias_after = ((each - truth)[:, :, :7].mean() for each in (image, result))
    assert abs(bias_after) < bias_before / 3


def test_a_blank_background_does_not_dilute_the_estimate(rng, device):
    image = (100 + rng.normal(0, NOISE, (16, 16, 32))).astype(np.float32)
    image[:, :, :16] = 0
    result = volfilt.nlmeans(image)
    assert rms(result[:, :, 16:19] - 100) < NOISE / 2
    assert_array_equal(result[:, :, :16], 0)


@pytest.mark.parametrize("chunks", [(9, 11, 12), (1, -1, -1)])
@pytest.mark.parametrize("patch", [1, (0, 1, 1), 2])
def test_chunks_change_no_bit(rng, device, chunks, patch):
    image = noisy(rng, (27, 23, 36))
    sides = {"noise": rng.uniform(3, 7, image.shape), "mask": rng.random(image.shape) < 0.8}
    for more in ({}, sides):
        settings = {"rician": True, "patch_radius": patch, "search_radius": 1, **more}
        lazy = volfilt.nlmeans(da.from_array(image, chunks), **settings)
        assert_array_equal(lazy.compute(), volfilt.nlmeans(image, **settings))


def test_each_frame_of_a_series_has_its_own_noise(rng, device):
    series = np.stack([noisy(rng) * scale for scale in (1, 7, 0.01)])
    expected = [volfilt.nlmeans(frame) for frame in series]
    assert_array_equal(volfilt.nlmeans(series, axes=(1, 2, 3)), expected)


def test_a_negative_voxel_is_no_magnitude(rng, device):
    image = noisy(rng)
    image[:, :, :12] -= 1000
    with pytest.warns(volfilt.FilterWarning, match="negative"):
        result = volfilt.nlmeans(image, NOISE, rician=True)
    assert_array_equal(result[:, :, :12], image[:, :, :12])
    assert_array_equal(
        result[:, :, 18:], volfilt.nlmeans(abs(image), NOISE, rician=True)[:, :, 18:]
    )


def test_odd_settings(volume):
    with pytest.raises(ValueError, match="noise"):
        volfilt.nlmeans(volume, -1)
    with pytest.raises(ValueError, match="empty"):
        volfilt.nlmeans(volume, mask=np.zeros_like(volume))
    with pytest.warns(volfilt.FilterWarning, match="no neighbour"):
        assert_allclose(volfilt.nlmeans(volume, search_radius=0), volume, rtol=2e-6)
