import numpy as np
import pytest
import scipy.ndimage
from scipy.ndimage import generate_binary_structure

from volfilt._libraries import on_host

ROUNDS = 25


def test_morphology(beside_scipy, draw):
    for _ in range(3 * ROUNDS):
        mask = draw.mask()
        axes = draw.axes(mask.ndim)
        cells = draw.footprint(len(axes), 4)
        name = draw.one_of("binary_erosion", "binary_dilation", "binary_opening", "binary_closing")
        # SciPy's quick way to iterate writes out of bounds under some structures.
        beside_scipy(
            name, mask, cells, draw.one_of(1, 1, 2, 5, 35), origin=draw.origin(cells.shape),
            mask=draw.one_of(None, None, draw.rng.random(mask.shape) < 0.7),
            border_value=draw.one_of(0, 1), brute_force=True, axes=axes,
        )  # fmt: skip


def test_hits_and_misses(beside_scipy, draw):
    for _ in range(ROUNDS // 2):
        mask = draw.mask()
        hits, misses = draw.footprint(mask.ndim, 2), draw.footprint(mask.ndim, 2)
        beside_scipy("binary_hit_or_miss", mask, hits, misses, origin2=draw.origin(misses.shape))
        beside_scipy("binary_hit_or_miss", mask, np.ones((3,) * mask.ndim))


def test_floods_and_components(beside_scipy, draw):
    for _ in range(ROUNDS):
        mask = draw.mask()
        structure = generate_binary_structure(mask.ndim, draw.one_of(1, 2, 3))
        seeds = draw.rng.random(mask.shape) < 0.001
        beside_scipy("binary_propagation", seeds, structure, mask, border_value=draw.one_of(0, 1))
        beside_scipy("binary_fill_holes", mask, structure)
        beside_scipy("binary_fill_holes", mask, axes=draw.axes(mask.ndim))
        beside_scipy("label", mask, structure, draw.one_of(None, np.int64))


def test_holes_under_any_structure(beside_scipy, draw):
    mask = draw.mask([(40, 50)])
    beside_scipy("binary_fill_holes", mask, [[1, 0, 1], [0, 1, 0], [1, 0, 1]])
    beside_scipy("binary_erosion", mask, iterations=0, border_value=1)


def test_distances(beside_scipy, draw):
    for _ in range(ROUNDS):
        mask = draw.mask()
        beside_scipy("distance_transform_edt", mask)
        beside_scipy("distance_transform_edt", mask, 0.7, tolerance=1000)
        whole = draw.rng.integers(1, 3, mask.ndim).tolist()
        beside_scipy("distance_transform_edt", mask, whole, return_indices=True)

        # Zeros that tie in float32 may not in float64.
        steps = draw.rng.uniform(0.5, 3, mask.ndim).tolist()
        result = on_host(beside_scipy.ours("distance_transform_edt", mask, steps))
        np.testing.assert_allclose(result, scipy.ndimage.distance_transform_edt(mask, steps), 2e-7)


@pytest.mark.parametrize("shape", [(30,), (1, 9), (4, 5, 6)])
def test_distances_with_no_zero(beside_scipy, shape):
    beside_scipy("distance_transform_edt", np.ones(shape))
    beside_scipy("distance_transform_edt", np.ones(shape), return_indices=True)


def labelled(draw):
    image = draw.image()
    noise = scipy.ndimage.uniform_filter(draw.rng.random(image.shape), draw.one_of(1, 5))
    ranks = np.argsort(np.argsort(noise, axis=None)).reshape(image.shape)
    labels = (ranks * 9 // image.size).astype(draw.one_of("uint8", "int32", "int64", "float32"))
    return image, labels, draw.one_of(None, 3, range(1, 9), [7, 0, 2, 2, 40])


def test_measurements(beside_scipy, draw):
    for _ in range(ROUNDS):
        image, labels, index = labelled(draw)
        for name in ("minimum", "maximum", "median"):
            beside_scipy(name, image, labels, index)
        beside_scipy("histogram", image, 10, 190, 9, labels, index)
        beside_scipy("find_objects", labels.astype("int16"), draw.one_of(0, 4, 12))
        for name in ("sum_labels", "mean", "variance", "standard_deviation", "center_of_mass"):
            with np.errstate(invalid="ignore"):
                result = beside_scipy.ours(name, image, labels, index)
                expected = getattr(scipy.ndimage, name)(image, labels, index)
            bound = 1e-6 if image.dtype == "float32" else 1e-11
            np.testing.assert_allclose(on_host(result), expected, bound)
            assert on_host(result).dtype == np.asarray(expected).dtype


def test_places_of_extremes(beside_scipy, draw):
    for _ in range(ROUNDS // 2):
        image, labels, index = labelled(draw)
        distinct = draw.rng.permutation(image.size).reshape(image.shape)
        for name in ("extrema", "minimum_position", "maximum_position"):
            beside_scipy(name, distinct, labels, index)
            beside_scipy(name, image, labels, 2)


@pytest.mark.parametrize("beside_scipy", ["numpy", "numpy on a GPU"], indirect=True)
def test_a_label_is_one_whatever_the_byte_of_true(beside_scipy, draw):
    mask = draw.rng.random((30, 40)) < 0.5
    as_from_pillow = (255 * mask.view(np.uint8)).view(bool)
    beside_scipy("sum_labels", as_from_pillow, as_from_pillow, [0, 1])
