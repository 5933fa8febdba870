"""Morphology on masks, with any shape and iterations, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage, signal

import volfilt
from volfilt import steps

CASES = [
    ("box", (1, 1, 1), 1),
    ("box", (0, 3, 40), 1),
    ("box", (2, 1, 3), 2),
    ("cross", (1, 1, 1), 3),
    ("cross", (2, 0, 35), 1),
    ("ball", (1, 2, 2), 2),
    ("ball", (5, 5, 5), 1),
    ("ball", (3, 7, 9), 2),
    ("ball", (0, 14, 14), 1),
]


def footprint(shape, radius):
    offsets = np.ogrid[tuple(slice(-reach, reach + 1) for reach in radius)]
    if shape == "ball":
        return (
            sum((each / (reach + 0.5)) ** 2 for each, reach in zip(offsets, radius, strict=True))
            <= 1
        )
    return sum((each != 0) * 1 for each in offsets) <= (1 if shape == "cross" else 3)


@pytest.mark.parametrize(("shape", "radius", "iterations"), CASES)
def test_a_mask_of_any_type_is_scipys(rng, device, shape, radius, iterations):
    element = footprint(shape, radius)
    reach = np.multiply(radius, iterations)

    def dilated(mask):
        for _ in range(iterations):
            mask = signal.fftconvolve(mask * 1.0, element, "same") > 0.5
        return mask

    def closed(mask):
        padded = np.pad(mask, np.transpose([reach, reach]))
        inner = tuple(
            slice(each, each + length) for each, length in zip(reach, mask.shape, strict=True)
        )
        return ~dilated(~dilated(padded))[inner]

    for size in [(12, 31, 96), (9, 20, 45)]:
        sparse = rng.random(size) < 0.3 / (element.sum() * iterations**2) + 3e-4
        blobs = dilated(sparse) ^ (rng.random(size) < 3e-4)
        for function, mask, expected in [
            (volfilt.dilate, sparse, dilated(sparse)),
            (volfilt.erode, ~sparse, ~dilated(sparse)),
            (volfilt.open, blobs, dilated(~dilated(~blobs))),
            (volfilt.close, blobs, closed(blobs)),
        ]:
            for value in (np.True_, np.uint8(255), np.int8(3), np.int64(2**40), np.float32(0.5)):
                result = function(mask * value, radius, shape=shape, iterations=iterations)
                assert result.dtype == value.dtype
                assert_array_equal(result, expected * value)


@pytest.mark.parametrize(("shape", "radius", "iterations"), CASES[::2] + CASES[3:4])
def test_what_is_no_mask_is_taken_as_grey(rng, device, shape, radius, iterations):
    grey = rng.integers(-128, 128, (7, 12, 32), np.int8)
    for array in (grey, np.int8(-1) * (grey > 0), grey.astype(np.float32)):
        expected = array
        for _ in range(iterations):
            expected = ndimage.grey_dilation(
                expected, footprint=footprint(shape, radius), mode="nearest"
            )
        assert_array_equal(
            volfilt.dilate(array, radius, shape=shape, iterations=iterations), expected
        )


def test_crosses_in_a_row_are_scipys_default(rng, device):
    mask = rng.random((9, 20, 45)) < 0.01
    assert_array_equal(
        volfilt.dilate(mask, shape="cross", iterations=4),
        ndimage.binary_dilation(mask, iterations=4),
    )


def test_a_vast_ball_in_mm_holds_what_is_that_near(device):
    seed = np.zeros((45, 120, 130), np.uint8)
    seed[20, 60, 70] = 1
    spacing = (2.5, 0.9, 0.8)
    expected = ndimage.distance_transform_edt(1 - seed, spacing) <= 45 + 1e-9
    assert_array_equal(volfilt.dilate(seed, "45mm", shape="ball", spacing=spacing), expected)


def test_several_labels_are_pointed_to_margin(device):
    labels = np.arange(4, dtype=np.uint8).repeat(500).reshape(10, 10, 20)
    with pytest.warns(volfilt.FilterWarning, match="margin grows or shrinks each label"):
        volfilt.dilate(labels)
    for first in (steps.Relabel(keep=[1, 2]), steps.Components()):
        with pytest.warns(volfilt.FilterWarning, match="margin grows or shrinks each label"):
            volfilt.run(labels, [first, steps.Dilate()])
    volfilt.run(labels, [steps.Relabel(keep=2), steps.Dilate()])
    volfilt.run(labels // 3, [steps.FillHoles(), steps.Gaussian(1)])


@pytest.mark.parametrize(("iterations", "message"), [(0, "from 1 to"), (501, "the limit is 500")])
def test_iterations_have_limits(iterations, message):
    with pytest.raises(ValueError, match=message):
        volfilt.dilate(np.ones((3, 3), bool), iterations=iterations)
