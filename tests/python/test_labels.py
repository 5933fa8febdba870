"""The steps for masks and labels, against SciPy."""

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import volfilt
from volfilt import steps

NEIGHBOURS = {6: 1, 18: 2, 26: 3}
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]


def structure(connectivity, dimensions=3):
    return ndimage.generate_binary_structure(dimensions, NEIGHBOURS[connectivity])


def spiral(side):
    """One winding path, which goes round each second slice and then on to the next."""
    mask = np.zeros((5, side, side), bool)
    for ring in range(0, side // 2, 2):
        far = side - 1 - ring
        mask[::2, ring, max(ring - 2, 0) : far + 1] = mask[::2, ring:far, far] = True
        mask[::2, far, ring : far + 1] = mask[::2, ring + 2 : far, ring] = True
    mask[1, 0, 0] = mask[3, -1, -1] = True
    return mask


def masks(rng):
    one = np.zeros((3, 70, 37), bool)
    one[2, 5, 30] = True
    yield from (one, ~one, spiral(41), np.indices((6, 9, 35)).sum(0) % 2 == 0)
    for shape in [(9, 14, 67), (75, 3, 5), (2, 530, 3), (33, 41), (100,)]:
        yield from (rng.random(shape) < share for share in (0.01, 0.3, 0.6, 0.97))
    yield ndimage.gaussian_filter(rng.normal(size=(30, 70, 45)), 3) > 0.01


def organs(rng, shape=(14, 23, 40), count=5):
    """Touching blobs, with specks in them and round them."""
    scores = ndimage.gaussian_filter(rng.normal(size=(count + 2, *shape)), (0, *[2.5] * len(shape)))
    labels = np.maximum(scores.argmax(0) - 1, 0)
    specks = rng.random(shape)
    return np.where(
        specks < 0.06, 0, np.where(specks < 0.09, rng.integers(0, count, shape), labels)
    )


def distance_to(mask, spacing=1):
    return (
        ndimage.distance_transform_edt(~mask, spacing)
        if mask.any()
        else np.full(mask.shape, np.inf)
    )


def pieces(labels, connectivity):
    """For each label, its pieces' numbers and their sizes."""
    for label in np.unique(labels[labels != 0]):
        numbers, _ = ndimage.label(labels == label, structure(connectivity, labels.ndim))
        yield numbers, np.bincount(numbers.ravel())[1:]


def filled(labels, connectivity):
    """Each label's holes, with the smallest cavities last."""
    touching = structure(connectivity, labels.ndim)
    cavities = []
    for label in np.unique(labels[labels != 0]):
        holes = ndimage.binary_fill_holes(labels == label, touching) & (labels != label)
        numbers, count = ndimage.label(holes, touching)
        cavities += [(label, numbers == number) for number in range(1, count + 1)]
    result = labels.copy()
    for label, cavity in sorted(cavities, key=lambda each: -each[1].sum()):
        result[cavity & (labels == 0)] = label
    return result


def test_distances_are_scipys(rng, device):
    for mask in masks(rng):
        for spacing in (1, rng.uniform(0.3, 4, mask.ndim)):
            outside, inside = distance_to(mask, spacing), distance_to(~mask, spacing)
            for options, expected in [
                ({}, outside),
                ({"inside": True}, inside),
                ({"signed": True}, outside - inside),
            ]:
                result = volfilt.distance(mask, spacing=spacing, **options)
                assert result.dtype == np.float32
                assert_allclose(result, expected, 4e-7)


def test_with_nothing_to_measure_to_the_distance_is_infinity(device):
    full = np.ones((3, 4, 5), np.uint8)
    assert_array_equal(volfilt.distance(full, inside=True), np.inf)
    assert_array_equal(volfilt.distance(full, signed=True), -np.inf)
    assert_array_equal(volfilt.distance(0 * full), np.inf)


def test_a_signed_distance_is_negative_on_the_inner_border(device):
    mask = [np.nan, 0, 0.5, -7, 1, 0]
    assert volfilt.distance(mask, signed=True, spacing=2).tolist() == [4, 2, -2, -4, -2, 2]


@pytest.mark.parametrize("dtype", TYPES)
def test_a_margin_takes_the_nearest_label_and_the_smaller_on_a_tie(rng, device, dtype):
    labels = (organs(rng) * (rng.random((14, 23, 40)) < 0.02)).astype(dtype)
    labels[labels == 5] = np.iinfo(dtype).max
    each = np.unique(labels)[1:]
    for by, spacing, reach in [(3, 1, 3), ("4mm", (2, 1, 0.5), 4), (100, 1, 100), (1.5, 1, 1.5)]:
        distances = np.array([distance_to(labels == label, spacing) for label in each])
        expected = np.where(distances.min(0) <= reach, each[distances.argmin(0)], 0)
        result = volfilt.margin(labels, by, spacing=spacing)
        assert result.dtype == dtype
        assert_array_equal(result, expected)


def test_a_negative_margin_shrinks_each_label_from_all_else(rng, device):
    scores = ndimage.gaussian_filter(rng.normal(size=(4, 20, 70, 45)), (0, 4, 4, 4))
    labels = scores.argmax(0).astype(np.int16) - 1
    for by, spacing, reach in [(-1, 1, 1), ("-2.5mm", (2.5, 0.7, 1.1), 2.5), (-4.5, 1, 4.5)]:
        depth = sum(distance_to(labels != label, spacing) for label in (-1, 1, 2))
        assert_array_equal(volfilt.margin(labels, by, spacing=spacing), labels * (depth > reach))


def test_a_margin_of_a_mask_is_morphology_by_an_ellipsoid(rng, device):
    z, y, x = np.ogrid[0:1, -2:3, -4:5]
    ellipsoid = z + (y / 2) ** 2 + (x / 4) ** 2 <= 1
    for mask in (each for each in masks(rng) if each.ndim == 3):
        grown = volfilt.margin(mask, (0, 2, 4))
        assert grown.dtype == bool
        assert_array_equal(grown, ndimage.binary_dilation(mask, ellipsoid))
        assert_array_equal(
            volfilt.margin(mask, (0, -2, -4)),
            ndimage.binary_erosion(mask, ellipsoid, border_value=1),
        )


@pytest.mark.parametrize("connectivity", NEIGHBOURS)
def test_components_are_scipys_in_the_same_order(rng, device, connectivity):
    for mask in [
        *masks(rng),
        np.zeros((2, 3, 4)),
        np.ones((2, 3, 40)),
        organs(rng),
        np.ones((1, 1, 1)),
    ]:
        result = volfilt.components(mask, connectivity=connectivity)
        assert result.dtype == np.uint32
        assert_array_equal(result, ndimage.label(mask, structure(connectivity, mask.ndim))[0])


def test_a_mask_of_bytes_can_have_258_components(device):
    assert volfilt.components(np.tile(np.uint8([1, 0]), 258)).max() == 258


@pytest.mark.parametrize("connectivity", NEIGHBOURS)
def test_the_largest_and_the_smallest_pieces_of_each_label(rng, device, connectivity):
    for labels in [*(organs(rng).astype(dtype) for dtype in TYPES[1::2]), organs(rng, (50, 70))]:
        for count in (1, 4):
            kept = [
                np.isin(numbers, np.argsort(-sizes, stable=True)[:count] + 1)
                for numbers, sizes in pieces(labels, connectivity)
            ]
            result = volfilt.keep_largest(labels, count, connectivity=connectivity)
            assert result.dtype == labels.dtype
            assert_array_equal(result, labels * np.any(kept, 0))
        kept = [
            np.isin(numbers, np.flatnonzero(sizes >= 3) + 1)
            for numbers, sizes in pieces(labels, connectivity)
        ]
        for volume in ("3vox", 3 * 0.7**labels.ndim):
            result = volfilt.remove_small(
                labels, volume, connectivity=connectivity, spacing=np.float32(0.7)
            )
            assert_array_equal(result, labels * np.any(kept, 0))


@pytest.mark.parametrize("connectivity", NEIGHBOURS)
def test_holes_are_scipys_for_each_label(rng, device, connectivity):
    for mask in masks(rng):
        result = volfilt.fill_holes(mask, connectivity=connectivity)
        assert result.dtype == bool
        assert_array_equal(
            result, ndimage.binary_fill_holes(mask, structure(connectivity, mask.ndim))
        )
    noise = [
        rng.choice(4, shape, p=(0.1, 0.7, 0.15, 0.05)) for shape in [(9, 10, 35), (40, 50)] * 3
    ]
    for labels in [organs(rng), organs(rng, (60, 70)), *noise]:
        labels = labels.astype(np.uint8)
        assert_array_equal(
            volfilt.fill_holes(labels, connectivity=connectivity), filled(labels, connectivity)
        )


def test_a_hole_within_two_labels_takes_the_inner(device):
    rings = np.zeros((1, 1), np.uint8)
    for label in (2, 0, 9, 0, 4, 0):
        rings = np.pad(rings, 1, constant_values=label)
    assert volfilt.fill_holes(rings)[6].tolist() == [0, 4, 4, 9, 9, 2, 2, 2, 9, 9, 4, 4, 0]


@pytest.mark.parametrize("axis", [0, 1, -1])
def test_holes_slice_by_slice(rng, device, axis):
    labels = organs(rng, count=2)
    for array, connectivity in [(labels, 6), (np.asfortranarray(labels), 26)]:
        expected = np.stack(
            [filled(each, connectivity) for each in np.moveaxis(labels, axis, 0)], axis
        )
        assert_array_equal(
            volfilt.fill_holes(array, per_slice=axis, connectivity=connectivity), expected
        )


def test_relabelling(device):
    labels = np.arange(6, dtype=np.uint8)
    for options, expected, dtype in [
        ({"keep": [1, 2, 5, 999]}, [0, 1, 2, 0, 0, 5], "uint8"),
        ({"keep": []}, [0] * 6, "uint8"),
        ({"map": {1: 2, 2: 1, 0: 7, -1: 9999}}, [7, 2, 1, 3, 4, 5], "uint8"),
        ({"keep": 4.0, "map": {1: 300}}, [0, 300, 0, 0, 4, 0], "uint16"),
        ({"map": {3: -1}}, [0, 1, 2, -1, 4, 5], "int16"),
        ({"map": {3: 2**62 + 1}}, [0, 1, 2, 2**62 + 1, 4, 5], "uint64"),
    ]:
        result = volfilt.relabel(labels, **options)
        assert (result.tolist(), result.dtype) == (expected, dtype)
    assert volfilt.relabel(np.int8([-3, 3]), map={-3: 200}).tolist() == [200, 3]
    assert volfilt.relabel(labels > 3, map={1: 7}).tolist() == [0, 0, 0, 0, 7, 7]


CLEANING = [
    steps.KeepLargest(),
    steps.FillHoles(),
    steps.RemoveSmall(50),
    steps.Margin(2),
    steps.Relabel(map={1: 9}),
]


@pytest.mark.parametrize("step", CLEANING)
def test_labels_in_floats_are_taken_only_if_they_are_whole(rng, device, step):
    labels = organs(rng).astype(np.float32)
    result = volfilt.run(labels, [step])
    assert result.dtype == np.int32
    assert_array_equal(result, volfilt.run(labels.astype(np.uint8), [step]))
    for odd in (0.5, np.nan, 2.0**31):
        labels[-1, -1, -1] = odd
        with pytest.raises(ValueError, match="labels are whole numbers"):
            volfilt.run(labels, [step])


def test_a_chain_equals_its_steps_one_by_one_in_each_frame(rng, device):
    series = np.stack([organs(rng), organs(rng)]).astype(np.uint16)
    chain = [steps.Median(1), *CLEANING, steps.Resample(shape=20)]
    for frame, result in zip(series, volfilt.run(series, chain, axes=(1, 2, 3)), strict=True):
        for step in chain[:-1]:
            frame = volfilt.run(frame, [step])
        assert_array_equal(result, volfilt.resample(frame, shape=20, interpolation="label"))


def test_dask_takes_margins_and_relabelling_across_chunks(rng):
    labels = organs(rng).astype(np.uint8)
    chain = [steps.Margin(-1), steps.Margin(4), steps.Relabel(map={2: 1000})]
    assert_array_equal(volfilt.run(da.from_array(labels, 9), chain), volfilt.run(labels, chain))
    with pytest.raises(ValueError, match="a component can reach anywhere"):
        volfilt.fill_holes(da.from_array(labels, 9))


@pytest.mark.parametrize(
    ("step", "error", "message"),
    [
        (steps.Distance(inside=True, signed=True), TypeError, "not both"),
        (steps.Margin((1, -1, 0)), ValueError, "both grow and shrink"),
        (steps.Margin(1e9), ValueError, "the limit is 100000"),
        (steps.Components(connectivity=8), ValueError, "6, 18 or 26, not 8"),
        (steps.KeepLargest(0), ValueError, "1 or more"),
        (steps.RemoveSmall("5ml"), ValueError, "not a volume"),
        (steps.FillHoles(per_slice="z"), TypeError, "number of an axis"),
        (steps.FillHoles(per_slice=3), ValueError, "one of the axes"),
        (steps.Relabel(), TypeError, "give keep, map or both"),
        (steps.Relabel(keep=[1.5]), ValueError, "whole numbers"),
        (steps.Relabel(map=[1, 2]), TypeError, "must be a dict"),
    ],
)
def test_bad_input_names_its_cause(step, error, message):
    with pytest.raises(error, match=message):
        volfilt.run(np.ones((3, 4, 5), np.uint8), [step])
