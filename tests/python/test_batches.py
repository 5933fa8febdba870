"""A batch gives the bits of its frames, wherever its axes lie in memory."""

import itertools

import numpy as np
import pytest
from scipy import ndimage

import volfilt
from volfilt import steps


@pytest.fixture(params=["numpy", "cupy"])
def xp(request, import_peer):
    if request.param == "cupy":
        request.getfixturevalue("gpu")
    return import_peer(request.param)


def on_host(array):
    return array.get() if hasattr(array, "get") else array


def frame_by_frame(xp, batch, chain, axes, **options):
    others = [axis for axis in range(batch.ndim) if axis not in axes]
    first = xp.moveaxis(batch, others, range(len(others)))
    counts = first.shape[: len(others)]
    frames = [on_host(volfilt.run(first[at], chain, **options)) for at in np.ndindex(counts)]
    return np.moveaxis(np.reshape(frames, counts + frames[0].shape), range(len(others)), others)


def chains(shape):
    """For frames of this shape."""
    rng = np.random.default_rng(2)
    mask = rng.random(shape) < 0.7
    kernel = rng.random((3,) * len(shape))
    cut = steps.Threshold(150)
    alone = [
        steps.Gaussian(1),
        steps.Gaussian(4),
        steps.Gaussian(1, boundary="wrap"),
        steps.Gaussian(1, mask=mask),
        steps.Gaussian(3, mask=mask),
        steps.Gaussian(2, method="recursive"),
        steps.Convolve(kernel),
        steps.Convolve(rng.random((2,) * len(shape))),
        steps.Convolve(kernel, method="fft"),
        steps.Deconvolve(kernel, 2),
        steps.Median(1),
        steps.Median(3),
        steps.Rank(20, 1),
        steps.Dilate(2),
        steps.Erode(12),
        steps.Close(2, shape="ball"),
        steps.Bilateral(1, range_sigma=50),
        steps.GradientMagnitude(),
        steps.Unsharp(),
        steps.Vesselness(1),
        steps.Diffusion(2),
        steps.Resample(shape=9),
        steps.Resample(shape=21, interpolation="cubic"),
        steps.Resample(shape=21, interpolation="nearest"),
        steps.Resample(transform=np.eye(len(shape)) + rng.random((len(shape),) * 2) / 9),
        steps.Pad(2, boundary="reflect"),
        steps.Multiply(mask),
        steps.Normalize(),
        steps.Normalize(method="range", mask=mask),
        steps.Clip(percentiles=(10, 90)),
        steps.Threshold(otsu=True),
    ]
    if len(shape) > 1:
        alone.append(steps.Warp(rng.random((len(shape), *shape), np.float32)))
    of_masks = [
        steps.Distance(signed=True),
        steps.Margin(2),
        steps.Dilate(1),
        steps.Erode(5, shape="ball"),
        steps.Components(),
        steps.KeepLargest(),
        steps.FillHoles(),
    ]
    return [[step] for step in alone] + [[cut, step] for step in of_masks]


@pytest.mark.parametrize("dtype", ["float32", "uint8"])
@pytest.mark.parametrize("frame", [(7, 10, 36), (6, 9, 13), (12, 20), (41,)])
def test_each_step_on_a_batch(xp, rng, frame, dtype):
    scales = rng.uniform(200, 255, (70 if len(frame) == 1 else 9,) + (1,) * len(frame))
    batch = xp.asarray((rng.random((len(scales), *frame)) * scales).astype(dtype))
    axes = tuple(range(1, batch.ndim))
    for chain in chains(frame):
        actual = on_host(volfilt.run(batch, chain, axes=axes))
        expected = frame_by_frame(xp, batch, chain, axes)
        np.testing.assert_array_equal(actual, expected, str(chain))


@pytest.mark.filterwarnings("ignore:.*NaN")
@pytest.mark.parametrize("frame", [(12, 20), (41,)])
def test_nan_stays_in_its_frame(xp, rng, frame):
    batch = rng.random((128, *frame), np.float32)
    batch[5] = np.nan
    axes = tuple(range(1, batch.ndim))
    for step in (
        steps.GradientMagnitude(),
        steps.Pad(2, boundary="wrap"),
        steps.Resample(shape=23),
        steps.Resample(shape=23, interpolation="cubic"),
        steps.Resample(shape=23, interpolation="sinc"),
    ):
        result = on_host(volfilt.run(xp.asarray(batch), [step], axes=axes))
        assert np.flatnonzero(np.isnan(result).any(axes)).tolist() == [5], step


@pytest.mark.parametrize("length", [1, 2, 7, 200, 4096, 4097])
@pytest.mark.parametrize("dtype", ["uint8", "int16", "float32", "float64"])
def test_percentiles_of_each_line(xp, rng, length, dtype):
    batch = (rng.random((9, length)) * 250).astype(dtype)
    for percentiles in ((0, 100), (1, 99), (49, 51)):
        bounds = np.percentile(batch.astype(float), percentiles, axis=1, keepdims=True)
        result = volfilt.clip(xp.asarray(batch), percentiles=percentiles, axes=1, dtype="float64")
        np.testing.assert_allclose(on_host(result), batch.clip(*bounds), rtol=1e-6)


def test_pointwise_steps_keep_time_innermost(xp, rng):
    series = xp.asarray(rng.random((5, 6, 7, 20), np.float32))
    chain = [steps.Multiply(2), steps.Threshold(0.5, 1.5)]
    result = volfilt.run(series, chain, axes=(0, 1, 2), spacing=(1, 2, 3))
    assert result.flags.c_contiguous
    np.testing.assert_array_equal(on_host(result), on_host((series >= 0.25) & (series <= 0.75)))


def test_a_bright_frame_leaves_no_rounding_in_the_others(xp, rng):
    batch = rng.random((8, 200, 200), np.float32)
    batch[3] *= 1e12
    chain = [steps.Convolve(rng.random((51, 51)))]
    expected = frame_by_frame(xp, xp.asarray(batch), chain, (1, 2))
    np.testing.assert_array_equal(
        on_host(volfilt.run(xp.asarray(batch), chain, axes=(1, 2))), expected
    )


@pytest.mark.filterwarnings("ignore:.*several labels")
def test_one_grey_frame_among_masks(xp, rng):
    batch = (rng.random((3, 20, 30, 60)) < 0.0003).astype(np.uint8)
    batch[0] *= rng.integers(1, 9, batch[0].shape, np.uint8)
    chain = [steps.Dilate(16, shape="ball")]
    expected = frame_by_frame(np, batch, chain, (1, 2, 3))
    np.testing.assert_array_equal(
        on_host(volfilt.run(xp.asarray(batch), chain, axes=(1, 2, 3))), expected
    )


@pytest.mark.parametrize("order", list(itertools.permutations(range(4)))[::5])
def test_axes_anywhere_in_memory(xp, rng, order):
    values = rng.integers(0, 1000, (13, 14, 16, 15), np.int16)
    array = xp.asarray(values.transpose(order).copy()).transpose(np.argsort(order).tolist())
    for count in (1, 2, 3):
        for axes in itertools.combinations(range(4), count):
            expected = ndimage.maximum_filter(values, 3, axes=axes)
            np.testing.assert_array_equal(on_host(volfilt.dilate(array, 1, axes=axes)), expected)
            out = xp.empty_like(array)
            volfilt.dilate(array, 1, axes=axes, out=out)
            np.testing.assert_array_equal(on_host(out), expected)


def test_frames_that_are_reversed_repeated_or_far_apart(xp, rng):
    whole = xp.asarray(rng.random((4, 6, 5, 12, 16), np.float32))
    for batch in (
        whole[::-1],
        whole[:, ::2],
        whole[:, 1:4],
        xp.broadcast_to(whole[:1, :1], whole.shape),
    ):
        for axes in ((2, 3, 4), (3, 4), (4,)):
            expected = ndimage.uniform_filter(on_host(batch), 3, mode="nearest", axes=axes)
            np.testing.assert_allclose(
                on_host(volfilt.mean(batch, 1, axes=axes)), expected, atol=2e-6
            )


def test_more_frames_than_a_launch_takes(xp, rng):
    batch = rng.integers(0, 99, (66_000, 2, 2, 3), np.int16)
    expected = ndimage.minimum_filter(batch, 3, axes=(1, 2, 3))
    np.testing.assert_array_equal(
        on_host(volfilt.erode(xp.asarray(batch), 1, axes=(1, 2, 3))), expected
    )


def test_a_batch_reports_its_saturation_and_its_nan():
    batch = np.full((200, 3, 4, 5), 100, np.float32)
    batch[150] = 300
    with pytest.warns(volfilt.FilterWarning, match="^60 voxels did not fit"):
        volfilt.mean(batch, 1, axes=(1, 2, 3), dtype="uint8", device="cpu")
    batch[77, 1, 1, 1] = np.nan
    with pytest.warns(volfilt.FilterWarning, match="NaN"):
        volfilt.laplacian(batch, axes=(1, 2, 3), device="cpu")
