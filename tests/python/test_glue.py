"""The steps that map, measure and move voxels, against NumPy, scikit-image and nibabel."""

import itertools

import dask.array as da
import numpy as np
import pytest
from nibabel import orientations
from numpy.testing import assert_allclose, assert_array_equal
from skimage.filters import threshold_otsu

import volfilt
from volfilt import steps

TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "f4", "f8"]


def two_tissues(rng, dtype, shape=(13, 18, 23)):
    values = rng.normal(np.where(rng.random(shape) < 0.3, 80, 30), 9).clip(0, 127)
    wide = np.dtype(dtype).itemsize > 1
    shift = 50 if np.dtype(dtype).kind != "u" else 0
    return ((values - shift) * (97 if wide else 1)).astype(dtype)


@pytest.mark.parametrize("dtype", TYPES)
def test_percentiles_are_numpys(rng, device, dtype):
    for size in (1, 2, 3, 7, 100, 40_000):
        array = two_tissues(rng, dtype, size)
        for pair in [(0, 100), (0.5, 99.5), (50, 50), sorted(rng.uniform(0, 100, 2))]:
            exact = array.astype(float)
            bounds = np.percentile(exact, pair)
            if dtype == "f4":
                bounds = bounds.astype(dtype)
            result = volfilt.clip(array, percentiles=pair, dtype=float)
            assert_array_equal(result, exact.clip(*bounds))


def test_percentiles_leave_out_nan_and_what_is_outside_the_mask(rng, device):
    array = rng.standard_cauchy((9, 40, 300)) * 10.0 ** rng.integers(-30, 30, 300)
    array[rng.random(array.shape) < 0.1], array[0, 0, :2] = np.nan, (np.inf, -np.inf)
    mask = np.asfortranarray(rng.choice([0, 0.25, -3, np.nan], array.shape))
    bounds = np.nanpercentile(array[np.abs(mask) > 0], (3, 70))
    assert_array_equal(volfilt.clip(array, percentiles=(3, 70), mask=mask), array.clip(*bounds))


@pytest.mark.parametrize("dtype", TYPES)
def test_otsu_is_scikit_images(rng, device, dtype):
    flat = [rng.uniform(0, 127, (40, 50, 60)).astype(dtype) for _ in range(3)]
    for array in [two_tissues(rng, dtype), np.array([3, 3, 9], dtype), *flat]:
        expected = array > threshold_otsu(array.astype(int) if dtype == "uint64" else array)
        assert_array_equal(volfilt.threshold(array, otsu=True), expected.astype("u1"), strict=True)


def test_otsu_after_a_median_still_sees_integers_and_leaves_out_nan(rng, device):
    array = two_tissues(rng, "int16")
    smooth = volfilt.median(array)
    result = volfilt.run(array, [steps.Median(), steps.Threshold(otsu=True)], dtype=bool)
    assert_array_equal(result, smooth > threshold_otsu(smooth), strict=True)
    holed = np.where(array % 7 == 0, np.nan, array)
    expected = holed > threshold_otsu(holed[~np.isnan(holed)])
    assert_array_equal(volfilt.threshold(holed, otsu=True), expected)


def test_threshold_includes_its_bounds_as_the_array_holds_them(device):
    array = np.array([0.1, 0.2, 0.3, 0.30001, np.nan, -np.inf], np.float32)
    assert volfilt.threshold(array, 0.2, 0.3).tolist() == [0, 1, 1, 0, 0, 0]
    assert volfilt.threshold(array, max=0.1).tolist() == [1, 0, 0, 0, 0, 1]
    large = np.array([2**40, 2**40 + 1, 2**40 + 2])
    assert volfilt.threshold(large, 2**40 + 0.5, 2**40 + 1).tolist() == [0, 1, 0]


@pytest.mark.parametrize("dtype", ["uint8", "int16", "int32", "uint64", "int64"])
def test_bounds_beyond_an_integer_type(device, dtype):
    ends = np.array([np.iinfo(dtype).min, np.iinfo(dtype).max], dtype)
    for bounds in ({"max": 2.0 * ends[0] - 1}, {"min": ends[1] + 1.0}, {"min": np.inf}):
        assert not volfilt.threshold(ends, **bounds).any()
    assert_array_equal(volfilt.clip(ends, -np.inf, np.inf), ends, strict=True)


@pytest.mark.parametrize("dtype", ["int16", "int32", "f8"])
def test_a_mask_does_not_depend_on_the_results_type(device, dtype):
    tenth = np.array([0.1, 0.2], "f4")
    marked = volfilt.run(tenth, [steps.Threshold(max=0.1), steps.Multiply(5)], dtype=dtype)
    assert_array_equal(marked, [5, 0])
    marked = volfilt.run(tenth, [steps.Multiply(10), steps.Threshold(max=1)], dtype=dtype)
    assert_array_equal(marked, [1, 0])


def test_what_float32_cannot_hold_is_not_silent(device):
    for method in ("zscore", "range"):
        with pytest.raises(ValueError, match="too large"):
            volfilt.normalize(np.array([-3e38, 3e38, 3e38], "f4"), method)
    with pytest.warns(volfilt.FilterWarning, match="outside float32's range"):
        volfilt.divide(np.ones(3, "f4"), 1e-50)


def test_a_mask_that_fits_both_grids_follows_the_input_with_a_warning(volume, device):
    chain = [steps.Reorient("RAS"), steps.ApplyMask(volume > volume.mean())]
    with pytest.warns(volfilt.FilterWarning, match="lie as the input does"):
        result = volfilt.run(volume, chain, orientation="LAS")
    assert_array_equal(result, (volume * (volume > volume.mean()))[::-1])


def test_a_lazy_number_is_an_operand(volume, device):
    lazy = da.from_array(volume, 8)
    assert_array_equal(volfilt.subtract(lazy, lazy.max()).compute(), volume - volume.max())


def test_normalize(rng, volume, device):
    mask = rng.random(volume.shape) > 0.5
    volume[mask & (volume < 0.01)] = np.nan
    inside = volume[mask].astype(float)
    expected = (volume - np.nanmean(inside)) / np.nanstd(inside)
    assert_allclose(volfilt.normalize(volume, mask=mask), expected, rtol=0, atol=1e-6)
    unit = volfilt.normalize(volume, "range")
    assert (np.nanmin(unit), np.nanmax(unit)) == (0, 1)
    frames = volfilt.normalize(volume, axes=(0, 2))
    assert_allclose(np.nanstd(frames, (0, 2)), 1, atol=1e-5)


@pytest.mark.parametrize("name", ["add", "subtract", "multiply", "divide"])
def test_arithmetic_is_numpys(rng, volume, device, name):
    other = np.asfortranarray(rng.integers(1, 9, volume.shape, np.int16))
    for operand in (other, 0.3, np.float32(7)):
        expected = getattr(np, name)(volume, operand)
        assert_array_equal(getattr(volfilt, name)(volume, operand), expected, strict=True)


def test_a_zero_divisor_gets_a_warning(volume, device):
    with pytest.warns(volfilt.FilterWarning, match="the divisor holds 0"):
        assert np.isinf(volfilt.divide(volume, volume > 0.5)).any()


def test_apply_mask_keeps_a_type_that_holds_the_fill(volume, device):
    array, mask = (volume * 200).astype(np.uint8), volume > 0.5
    assert_array_equal(volfilt.apply_mask(array, mask), array * mask, strict=True)
    assert_array_equal(volfilt.apply_mask(mask, volume < 0.7), mask & (volume < 0.7), strict=True)
    expected = np.where(mask, array, np.nan).astype(np.float32)
    assert_array_equal(volfilt.apply_mask(array, mask, fill=np.nan), expected, strict=True)


@pytest.mark.parametrize("order", ["C", "F"])
def test_crop_and_pad(volume, device, order):
    volume = np.asarray(volume, order=order)
    assert_array_equal(volfilt.crop(volume, start=(1, 2, 3), size=(4, 5, 6)), volume[1:5, 2:7, 3:9])
    mask = np.zeros(volume.shape, bool)
    mask[1, 5, 20] = mask[6, 7, 9] = True
    cropped = volfilt.crop(volume, mask, margin="4mm", spacing=(3, 2, 1))
    assert_array_equal(cropped, volume[0:9, 3:10, 5:23])
    widths = [(15, 15), (0, 0), (2, 2)]
    modes = {"clamp": "edge", "wrap": "wrap", "reflect": "symmetric", "mirror": "reflect"}
    for ours, theirs in modes.items():
        padded = volfilt.pad(volume, (15, 0, 2), boundary=ours)
        assert_array_equal(padded, np.pad(volume, widths, theirs))
    assert_array_equal(volfilt.pad(volume[0], 1, fill=5), np.pad(volume[0], 1, constant_values=5))


@pytest.mark.parametrize("order", ["C", "F"])
def test_reorient_is_nibabels(volume, device, order):
    volume = np.asarray(volume, order=order)
    for pairs in itertools.permutations(["RL", "AP", "SI"]):
        for to in itertools.product(*pairs):
            turn = orientations.ornt_transform(*map(orientations.axcodes2ornt, ("PIL", to)))
            expected = orientations.apply_orientation(volume, turn)
            assert_array_equal(volfilt.reorient(volume, to, orientation="PIL"), expected)
    assert_array_equal(volfilt.reorient(volume[0], "SR", orientation="LS"), volume[0, ::-1].T)


def test_side_arrays_follow_the_grid_through_a_chain(rng, volume, device):
    mask = np.zeros(volume.shape, bool)
    mask[2:9, 3:12, 4:20] = rng.random((7, 9, 16)) > 0.2
    field = np.zeros((3, *volume.shape), np.float32)
    field[1] = 2
    chain = [steps.Reorient("PIL"), steps.Crop(mask, margin=1), steps.ApplyMask(mask)]
    chain += [steps.Warp(field), steps.Multiply(np.full((11, 9, 18), 3))]
    result = volfilt.run(volume, chain, orientation="SAR", spacing=(1, 2, 1))
    expected = 3 * np.roll(volume * mask, -1, 1)[1:10, 2:13, 3:21]
    assert_array_equal(result, expected[::-1, ::-1, ::-1].transpose(1, 0, 2))


def test_chunks(rng, volume, device):
    other = rng.random(volume.shape)
    local = [steps.Mean(), steps.Add(other), steps.ApplyMask(other > 0.2), steps.Threshold(1)]
    lazy = volfilt.run(da.from_array(volume, 6), local)
    assert_array_equal(lazy.compute(), volfilt.run(volume, local), strict=True)

    mask = np.pad(np.ones((4, 5), bool), [(3, 11), (8, 10)])
    whole = [steps.Crop(mask, margin=2), steps.Normalize(mask=da.from_array(mask, 7))]
    lazy = volfilt.run(da.from_array(volume, (4, -1, -1)), whole, axes=(1, 2))
    expected = volfilt.run(volume, [whole[0], steps.Normalize(mask=mask)], axes=(1, 2))
    assert lazy.shape == expected.shape
    assert_array_equal(lazy.compute(), expected)
    with pytest.raises(ValueError, match="because it measures the volume first"):
        volfilt.normalize(da.from_array(volume, 6))


@pytest.mark.parametrize(
    ("call", "error", "cause"),
    [
        (lambda a: volfilt.normalize(a * 0), ValueError, "normalize: the image is constant"),
        (lambda a: volfilt.normalize(a, mask=a > 2), ValueError, "the mask is empty"),
        (lambda a: volfilt.crop(a, a > 2), ValueError, "the mask is empty"),
        (lambda a: volfilt.crop(a, start=10, size=5), ValueError, "outside the volume"),
        (lambda a: volfilt.clip(a, percentiles=99), ValueError, "percentiles: .* two"),
        (lambda a: volfilt.threshold(a), TypeError, "give min, max or both, or else otsu"),
        (lambda a: volfilt.divide(a, 0), ValueError, "with_ is 0"),
        (lambda a: volfilt.add(a, a[0]), ValueError, "with_ must have shape"),
        (lambda a: volfilt.reorient(a), TypeError, "orientation="),
        (lambda a: volfilt.reorient(a, orientation="RAR"), ValueError, "no orientation"),
        (lambda a: volfilt.reorient(a[0], "RS", orientation="RA"), ValueError, "none of the"),
        (lambda a: volfilt.threshold((a * 1e9).astype(int), otsu=True), ValueError, "too many"),
    ],
)
def test_what_is_refused(volume, call, error, cause):
    with pytest.raises(error, match=cause):
        call(volume)
