import numpy as np
import pytest

import volfilt
from volfilt import steps

CUBE = np.ones((4, 5, 6), np.float32)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: volfilt.gaussian(CUBE, -1), "sigma"),
        (lambda: volfilt.gaussian(CUBE, np.nan), "sigma"),
        (lambda: volfilt.gaussian(CUBE, (1, 2)), "sigma has 2 values, for 3 axes"),
        (lambda: volfilt.gaussian(CUBE, [1]), "sigma has 1 values"),
        (lambda: volfilt.gaussian(CUBE, 1, spacing=(1, 0, 1)), "spacing must be positive"),
        (lambda: volfilt.gaussian(CUBE, 1, boundary="nearest"), "use clamp, zero"),
        (lambda: volfilt.gaussian(CUBE, 1, method="fast"), "unknown method 'fast'"),
        (lambda: volfilt.gaussian(CUBE, 1, mask=CUBE.T), r"mask must have shape \(4, 5, 6\)"),
        (lambda: volfilt.mean(CUBE[None]), "axes="),
        (lambda: volfilt.mean(CUBE, axes=(2, 0)), "ascending"),
        (lambda: volfilt.mean(CUBE, axes=3), "out of range"),
        (lambda: volfilt.mean(CUBE[:0]), "empty"),
        (lambda: volfilt.mean(np.float32(1)), "1 to 3 axes"),
        (lambda: volfilt.mean(CUBE, 1.5), "whole number"),
        (lambda: volfilt.mean(CUBE, device="tpu"), "tpu"),
        (lambda: volfilt.mean(CUBE, threads=-1), "threads"),
        (lambda: volfilt.mean(CUBE, out=CUBE.T.copy()), "out must have shape"),
        (lambda: volfilt.mean(CUBE, out=np.broadcast_to(CUBE, CUBE.shape)), "read-only"),
        (lambda: volfilt.mean(CUBE, out=CUBE.copy(), dtype="int16"), "out holds float32"),
        (lambda: volfilt.convolve(CUBE, np.ones((3, 3))), "kernel must be 3-D"),
        (lambda: volfilt.separable(CUBE, [1, 2, 1]), "taps must be 1-D"),
        (lambda: volfilt.separable(CUBE, [[1, -1], None, None], normalize=True), "sums to 0"),
        (lambda: volfilt.deconvolve(CUBE, -CUBE), "more than 0"),
        (lambda: volfilt.diffusion(CUBE, time_step=1), "unstable"),
        (lambda: volfilt.warp(CUBE, np.zeros((4, 5, 6, 3))), r"shape \(3, 4, 5, 6\)"),
        (lambda: volfilt.warp(CUBE, np.zeros((3, 4, 5, 6), int)), "float32 or float64"),
    ],
)
def test_a_bad_value_is_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: volfilt.gaussian(CUBE), "either sigma or fwhm"),
        (lambda: volfilt.gaussian(CUBE, 1, fwhm=2), "either sigma or fwhm"),
        (lambda: volfilt.gaussian(CUBE, "2"), "sigma must be a number, not str"),
        (lambda: volfilt.gaussian(CUBE, np.complex64(1j)), "sigma must be a number"),
        (lambda: volfilt.gaussian(CUBE, {0: 2, 1: 1, 2: 1}), "sequence of numbers, not dict"),
        (lambda: volfilt.mean(CUBE, {3, 1, 2}), "sequence of numbers, not set"),
        (lambda: volfilt.mean(CUBE, iter([1, 1, 1])), "sequence of numbers, not list_iterator"),
        (lambda: volfilt.gaussian(CUBE, 1, mode="wrap"), "unexpected keyword argument 'mode'"),
        (lambda: volfilt.gaussian(CUBE, 1, boundary=None), "boundary must be a string"),
        (lambda: volfilt.gaussian(CUBE, 1, ignore_nan="no"), "True or False"),
        (lambda: volfilt.diffusion(CUBE, 2.5), "iterations must be an integer"),
        (lambda: volfilt.mean(CUBE.astype(np.complex64)), "not complex64"),
        (lambda: volfilt.mean(CUBE.astype(object)), "not object"),
        (lambda: volfilt.mean(CUBE.astype("datetime64[s]")), "not datetime64"),
        (lambda: volfilt.mean("scan.nii"), "expected an array, not str"),
        (lambda: volfilt.mean(None), "expected an array, not NoneType"),
        (lambda: volfilt.mean(np.ma.masked_equal(CUBE, 0)), "masked array"),
        (lambda: volfilt.mean(CUBE, dtype=complex), "dtype must be"),
        (lambda: volfilt.mean(CUBE > 0, dtype=bool), "selects values"),
        (lambda: volfilt.mean(CUBE, out=CUBE.tolist()), "out must be an array"),
        (lambda: volfilt.convolve(CUBE, CUBE * 1j), "real numbers"),
        (lambda: volfilt.run(CUBE, [volfilt.median]), "volfilt.steps"),
        (lambda: volfilt.run(CUBE, steps.Median()), "volfilt.steps"),
    ],
)
def test_a_bad_type_is_named(call, cause):
    with pytest.raises(TypeError, match=cause):
        call()


def test_a_missing_gpu_is_not_replaced_by_the_cpu():
    with pytest.raises(volfilt.DeviceError):
        volfilt.mean(CUBE, device="cuda:99")


def test_a_recipe_warns_at_the_callers_line():
    with pytest.warns(volfilt.FilterWarning, match="cuts the Gaussian short") as caught:
        volfilt.gaussian(CUBE, 30, method="itk")
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    ("function", "keywords", "remedy"),
    [
        (volfilt.mean, {"mode": "reflect"}, "use boundary="),
        (volfilt.median, {"size": 3}, "use radius=, which is size // 2"),
        (volfilt.resample, {"size": 3}, "use shape="),
        (volfilt.resample, {"order": 3}, "use interpolation="),
        (volfilt.distance, {"sampling": 2}, "use spacing="),
        (volfilt.median, {"mode": "wrap"}, "'mode'; volfilt.ndimage takes"),
    ],
)
def test_scipys_keywords_get_ours(volume, function, keywords, remedy):
    with pytest.raises(TypeError, match=remedy):
        function(volume, **keywords)


@pytest.mark.parametrize(
    ("keywords", "cause"),
    [
        ({"sigma": (1, 0, 1)}, "needs a sigma"),
        ({"sigma": 1, "ignore_nan": True}, "takes neither"),
        ({"sigma": 1, "method": "recursive"}, "from 0 to 2"),
    ],
)
def test_derivatives_that_there_are_not(volume, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        volfilt.gaussian(volume, order=(0, 3, 0), **keywords)
