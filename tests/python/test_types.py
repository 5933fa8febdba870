"""Narrow types, which kernels load and store themselves, against the same work in float32."""

import numpy as np
import pytest

import volfilt
from volfilt import steps

NARROW = ["uint8", "int8", "uint16", "int16", "float16"]
BOUNDARIES = ["clamp", "zero", "wrap", "reflect", "mirror"]


def noise(rng, dtype, shape=(11, 37, 71)):
    if dtype == "float16":
        return (rng.standard_normal(shape) * 10.0 ** rng.integers(-7, 4, shape)).astype(dtype)
    return rng.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def rounded(values, dtype):
    if np.dtype(dtype).kind == "f":
        return values.astype(dtype)
    return np.rint(values).clip(np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)


def test_every_float16_converts_as_in_numpy(device):
    every = np.arange(2**16, dtype=np.uint16).view(np.float16)
    np.testing.assert_array_equal(volfilt.run(every, [], dtype="float32"), every.astype(np.float32))

    finite = np.sort(every[np.isfinite(every)].astype(np.float32))
    ties = (finite[1:] + finite[:-1]) / 2
    near = [ties, np.nextafter(ties, np.inf), np.nextafter(ties, -np.inf), [np.inf, np.nan, 65519]]
    values = np.concatenate(near).astype(np.float32)
    np.testing.assert_array_equal(
        volfilt.run(values, [], dtype="float16"), values.astype("float16")
    )


def test_bfloat16_converts_as_in_pytorch(import_peer, rng):
    torch = import_peer("torch")
    bits = rng.integers(0, 2**32, 100_000, np.uint32)
    bits[::2] = bits[::2] & 0xFFFF0000 | 0x8000
    values = torch.from_numpy(bits.view(np.float32)).clamp(-3e38, 3e38)
    for where in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
        narrow = volfilt.run(values.to(where), [], dtype=torch.bfloat16)
        exactly = {"rtol": 0, "atol": 0, "equal_nan": True, "check_device": False}
        torch.testing.assert_close(narrow, values.bfloat16(), **exactly)

        scan = torch.randn(9, 20, 31, device=where).bfloat16()
        for step in (steps.Gaussian(1), steps.Median(1), steps.Median(3), steps.Erode(12)):
            expected = volfilt.run(scan.float(), [step]).bfloat16()
            torch.testing.assert_close(
                volfilt.run(scan, [step], dtype=scan.dtype), expected, **exactly
            )


def test_numpy_has_no_bfloat16(volume):
    with pytest.raises(TypeError, match="use a PyTorch tensor"):
        volfilt.gaussian(volume, 1, dtype="bfloat16")


@pytest.mark.parametrize("dtype", NARROW)
def test_a_blur_has_the_bits_of_float32(device, rng, dtype):
    scan = noise(rng, dtype)
    for radius, boundary in zip((1, (0, 4, 3), 4, 8, (2, 2, 9)), BOUNDARIES, strict=True):
        blur = [steps.Mean(radius, boundary=boundary)]
        expected = volfilt.run(scan.astype(np.float32), blur)
        np.testing.assert_array_equal(volfilt.run(scan, blur), expected)
        np.testing.assert_array_equal(
            volfilt.run(scan, blur, dtype=dtype), rounded(expected, dtype)
        )


@pytest.mark.parametrize("dtype", NARROW)
def test_a_blur_counts_what_saturates(device, rng, dtype):
    values = rng.standard_normal((5, 33, 67), np.float32) * 1e5
    exact = volfilt.mean(values, 1)
    with np.errstate(over="ignore"):
        expected = rounded(exact, dtype)
    lost = np.isinf(expected) if dtype == "float16" else expected != np.rint(exact)
    with pytest.warns(volfilt.FilterWarning, match=f"^{lost.sum()} voxels did not fit"):
        np.testing.assert_array_equal(volfilt.mean(values, 1, dtype=dtype), expected)


@pytest.mark.parametrize("dtype", ["int16", "float16", "float32"])
@pytest.mark.parametrize("sigma", [0.5, 1, 2, 3])
def test_a_masked_blur_is_a_ratio_of_blurs(device, rng, dtype, sigma):
    scan = (rng.random((11, 37, 71)) * 1000).astype(dtype)
    if dtype != "int16":
        scan[rng.random(scan.shape) < 0.1] = np.nan
    mask = rng.random(scan.shape) < 0.6
    for boundary, inside in zip(BOUNDARIES, (mask, None, mask, None, mask), strict=True):
        options = {"sigma": sigma, "method": "sampled", "boundary": boundary}
        present = ~np.isnan(scan) & (True if inside is None else inside)
        with np.errstate(invalid="ignore"):
            expected = volfilt.gaussian(np.where(present, scan, 0).astype("float32"), **options)
            expected /= volfilt.gaussian(present.astype("float32"), **options)
        expected[np.isnan(scan)] = np.nan
        if inside is not None:
            expected[~inside] = 0
        actual = volfilt.gaussian(scan, mask=inside, ignore_nan=True, **options)
        np.testing.assert_array_equal(actual, expected)


MASK = np.random.default_rng(3).random((11, 37, 71)) < 0.5
STEPS = [
    steps.Median(1),
    steps.Rank(30, 2, shape="ball"),
    steps.Close(2),
    steps.Dilate(7, shape="ball"),
    steps.GradientMagnitude(),
    steps.Bilateral(1, range_sigma=3),
    steps.Unsharp(),
    steps.Resample(shape=(9, 40, 50), interpolation="nearest"),
    steps.Resample(shape=(9, 40, 50)),
    steps.Pad(2, fill=0.5),
    steps.Pad(2, fill=0.1),
    steps.Clip(0.1, 0.7),
    steps.Clip(percentiles=(5, 95)),
    steps.Threshold(otsu=True),
    steps.Normalize(),
    steps.ApplyMask(MASK, fill=-1),
    steps.Components(),
]


@pytest.mark.parametrize("step", STEPS, ids=lambda step: type(step).__name__)
def test_float16_gives_what_float32_does(device, rng, step):
    scan = (rng.standard_normal(MASK.shape) * 4).astype(np.float16)
    actual = volfilt.run(scan, [step])
    np.testing.assert_array_equal(actual, volfilt.run(scan.astype(np.float32), [step]))


def test_steps_that_select_keep_float16(device, volume):
    chain = [steps.Median(1), steps.Erode(1), steps.Pad(1), steps.Clip(0.25, 0.5)]
    assert volfilt.run(volume.astype(np.float16), chain).dtype == np.float16


def test_a_threshold_includes_a_float16_that_was_stored_as_its_bound(device):
    values = np.float16([0.09, 0.1, 0.3, 0.31, np.inf])
    assert volfilt.threshold(values, 0.1, 0.3).tolist() == [0, 1, 1, 0, 0]
    assert volfilt.threshold(values, 0.3, 1e6).tolist() == [0, 0, 1, 1, 0]


def test_side_volumes_may_be_float16(device, rng, volume):
    side = rng.choice(np.float16([0, -0.0, np.nan, 0.3, -2]), volume.shape)
    for step in (steps.ApplyMask, steps.Add, steps.Crop, lambda mask: steps.Gaussian(1, mask=mask)):
        expected = volfilt.run(volume, [step(side.astype(np.float32))])
        np.testing.assert_array_equal(volfilt.run(volume, [step(side)]), expected)
    field = rng.standard_normal((3, *volume.shape)).astype(np.float16)
    expected = volfilt.warp(volume, field.astype(np.float32))
    np.testing.assert_array_equal(volfilt.warp(volume, field), expected)


def test_stats_and_labels_take_float16(rng, volume):
    scan, labels = volume.astype(np.float16), rng.integers(0, 4, volume.shape)
    expected = volfilt.stats(scan.astype(np.float32), labels)
    assert volfilt.stats(scan, labels.astype(np.float16)) == expected
    np.testing.assert_array_equal(
        volfilt.keep_largest(labels.astype(np.float16)), volfilt.keep_largest(labels)
    )


def test_nan_in_float16_gets_a_warning(device, volume):
    volume[3, 4, 5] = np.nan
    with pytest.warns(volfilt.FilterWarning, match="NaN"):
        volfilt.gaussian(volume.astype(np.float16), 1, dtype="float16")
    with pytest.warns(volfilt.FilterWarning, match="NaN"):
        volfilt.laplacian(volume.astype(np.float16))
