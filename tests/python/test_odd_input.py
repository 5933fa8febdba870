"""Input that a filter is not meant for gets what the command line gives it."""

import sys
import types

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import volfilt
from volfilt import steps

KERNEL = np.ones((3, 3, 3))


@pytest.mark.parametrize(
    ("value", "step", "warning"),
    [
        (np.nan, steps.Gaussian(1), "NaN, which gaussian can spread.*ignore_nan=True"),
        (np.nan, steps.GradientMagnitude(), "NaN, which gradient_magnitude can spread"),
        (np.nan, steps.Deconvolve(KERNEL), "NaN, which deconvolve can spread over the whole"),
        (np.inf, steps.Gaussian(1, ignore_nan=True), "infinity"),
        (np.finfo("f4").min, steps.Vesselness(), "clip a fill value"),
        (-1, steps.Deconvolve(KERNEL), "negative values"),
    ],
)
@pytest.mark.parametrize("place", [(0, 0, 0), (6, 7, 8), (-1, -1, -1)])
def test_one_odd_voxel_gets_a_warning(volume, device, value, step, warning, place):
    volume[place] = value
    with pytest.warns(volfilt.FilterWarning, match=warning) as caught:
        volfilt.run(volume, [step])
    assert [each.filename for each in caught] == [__file__]


def test_values_too_small_to_deconvolve_get_a_warning(volume, device):
    with pytest.warns(volfilt.FilterWarning, match="below 1e-5"):
        volfilt.deconvolve(volume * 1e-6, KERNEL)


@pytest.mark.parametrize(("value", "name"), [(np.nan, "NaN"), (-np.inf, "infinity")])
@pytest.mark.parametrize("lazy", [False, True])
def test_a_field_that_is_not_finite_is_refused(volume, value, name, lazy):
    field = np.zeros((3, *volume.shape), np.float32, order="F")
    field[2, 5, 6, 7] = value
    with pytest.raises(ValueError, match=f"the field holds {name}"):
        wrap = da.from_array if lazy else np.asarray
        np.asarray(volfilt.warp(wrap(volume), wrap(field)))


@pytest.mark.parametrize("wrap", [np.asarray, da.from_array])
def test_an_empty_mask_is_refused(volume, wrap):
    with pytest.raises(ValueError, match="the mask is empty"):
        volfilt.gaussian(wrap(volume), 1, mask=np.where(volume > 0.5, np.nan, 0))


def test_a_chunk_may_lie_outside_the_mask(volume):
    mask = np.zeros(volume.shape, bool)
    mask[0, 0, 0] = True
    lazy = volfilt.gaussian(da.from_array(volume, 6), 0.5, mask=mask)
    assert_array_equal(lazy.compute(), volfilt.gaussian(volume, 0.5, mask=mask))


@pytest.mark.parametrize("dtype", ["uint8", "int64", "float32"])
def test_morphology_on_several_labels_warns_and_keeps_its_values(device, dtype):
    labels = np.zeros((9, 9, 9), dtype)
    labels[2:7, 2:7, 1:4], labels[2:7, 2:7, 4:8] = 2, 5
    with pytest.warns(volfilt.FilterWarning, match="several labels, which dilate"):
        grown = volfilt.dilate(labels)
    assert_array_equal(grown, ndimage.grey_dilation(labels, 3))
    assert volfilt.dilate(labels * (labels == 5)).max() == 5


def test_labels_are_found_in_any_frame_and_beside_an_ignored_one(device):
    series = np.full((3, 40, 50, 60), -1, np.int16)
    series[2, 10:30, 10:30, 10:30], series[2, 31, 17, 30] = 1, 2
    with pytest.warns(volfilt.FilterWarning, match="several labels"):
        volfilt.dilate(series, axes=(1, 2, 3))


def test_a_scan_with_a_wide_constant_background_is_no_labels(volume, device):
    scan = np.pad((volume * 1000 + 30).astype(np.uint16), 20, constant_values=24)
    assert volfilt.dilate(scan).max() == scan.max()


class Image:
    """Indexed as SimpleITK's is, so NumPy reads it as one row."""

    def __len__(self):
        return 8

    def __getitem__(self, index):
        return range(8)[index]


def test_an_image_that_numpy_reads_as_a_row_is_refused(volume, monkeypatch):
    for given in (Image(), [Image(), Image()]):
        with pytest.raises(TypeError, match="not Image, which has no shape"):
            volfilt.gaussian(given, 2)
    monkeypatch.setitem(sys.modules, "SimpleITK", types.SimpleNamespace(Image=Image))
    with pytest.raises(TypeError, match="GetArrayViewFromImage"):
        volfilt.gaussian(volume, 2, mask=Image())


def test_what_numpy_reads_as_a_volume_is_taken(volume):
    class Stack:
        __len__ = volume.__len__
        __getitem__ = volume.__getitem__

    for given in (Stack(), memoryview(volume), list(volume)):
        assert_array_equal(volfilt.median(given), volfilt.median(volume))
    assert_array_equal(volfilt.median(range(5)), range(5))
