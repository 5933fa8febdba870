"""Seeded calls on arrays of many tiles. Integers and selections must be SciPy's exactly."""

import numpy as np
import pytest
import scipy.ndimage

from volfilt._libraries import on_host

ROUNDS = 25
SUMS = 4 * 200  # A few roundings of the largest value.


def test_gaussians(beside_scipy, draw):
    for _ in range(ROUNDS):
        image = draw.image()
        axes = draw.axes(image.ndim)
        beside_scipy(
            "gaussian_filter", image, draw.rng.uniform(0.6, 3, len(axes)).tolist(),
            order=draw.rng.integers(0, 3, len(axes)).tolist(),
            output=draw.one_of(None, None, "float64", "int16"),
            mode=[draw.one_of(*draw.MODES) for _ in axes], cval=draw.one_of(0, -3.5),
            truncate=draw.one_of(4.0, 2.5), axes=axes, tolerance=20 * SUMS,
        )  # fmt: skip
        beside_scipy("gaussian_filter", image, 1.5, **draw.faces(), tolerance=SUMS)
        beside_scipy("gaussian_filter1d", image, 9, axes[0], **draw.faces(), tolerance=2 * SUMS)


@pytest.mark.parametrize("name", ["gaussian_laplace", "gaussian_gradient_magnitude"])
def test_sums_of_derivatives(beside_scipy, draw, name):
    for _ in range(ROUNDS // 2):
        image = draw.image(("int32", "float32", "float64"))
        beside_scipy(name, image, 1.2, **draw.faces(), axes=draw.axes(image.ndim), tolerance=SUMS)


@pytest.mark.parametrize("name", ["correlate", "convolve"])
def test_kernels(beside_scipy, draw, name):
    for _ in range(ROUNDS):
        image = draw.image()
        axes = draw.axes(image.ndim)
        cells = draw.footprint(len(axes))
        weights = cells * draw.rng.uniform(-1, 2, cells.shape) / cells.sum()
        options = draw.faces() | {"tolerance": 2 * SUMS}
        beside_scipy(name, image, weights, origin=draw.origin(cells.shape), axes=axes, **options)

        line = draw.rng.random(draw.one_of(1, 2, 3, 4, 7)) / 4
        line += draw.one_of(0, 1, -1) * line[::-1]
        origin = np.ravel(draw.origin(line.shape))[0]
        beside_scipy(name + "1d", image, line, axes[0], origin=origin, **options)


def test_wide_integers_and_a_narrow_sigma(beside_scipy, rng):
    image = rng.integers(0, 2**15, (30, 30, 30), "int32")
    beside_scipy("gaussian_filter", image, np.float32(1.3), (0, 0, 2))
    beside_scipy("gaussian_filter", image, np.array(2.0))
    beside_scipy("laplace", image << 15)


def test_a_weight_of_zero_spreads_no_nan(beside_scipy, draw):
    image = draw.image(["float32"], [(20, 30, 40)])
    image[draw.rng.random(image.shape) < 0.01] = np.nan
    beside_scipy("correlate", image, np.eye(9).reshape(3, 9, 3) / 9, tolerance=SUMS)
    beside_scipy("laplace", image, tolerance=12 * SUMS)


def test_a_window_beyond_shared_memory(beside_scipy, draw):
    image = draw.image(["int16"], [(30, 31, 33)])
    weights = np.zeros((41, 45, 43))
    weights.flat[draw.rng.choice(weights.size, 30)] = 1 / 30
    beside_scipy("correlate", image[:3, :4], weights, mode="wrap")
    beside_scipy("gaussian_filter1d", image, 200, 0)


def test_means_and_edges(beside_scipy, draw):
    for _ in range(ROUNDS):
        image = draw.image()
        sides = draw.sides(image.ndim, 8)
        # SciPy's running sum gathers rounding along a line.
        options = draw.faces() | {"tolerance": 30 * SUMS}
        beside_scipy("uniform_filter", image, sides, origin=draw.origin(sides), **options)
        beside_scipy("uniform_filter1d", image, sides[0], 0, **options)
        beside_scipy(draw.one_of("sobel", "prewitt"), image, draw.axes(image.ndim)[0], **options)
        beside_scipy("laplace", image, axes=draw.axes(image.ndim), **options)


GREY = ["grey_erosion", "grey_dilation", "grey_opening", "grey_closing", "white_tophat"]
GREY += ["black_tophat", "morphological_gradient", "morphological_laplace"]


def test_extremes(beside_scipy, draw):
    for _ in range(2 * ROUNDS):
        image = draw.image()
        axes = draw.axes(image.ndim)
        name = draw.one_of("minimum_filter", "maximum_filter", *GREY)
        sides, cells = draw.sides(len(axes), 14), draw.footprint(len(axes))
        beside_scipy(name, image, sides, origin=draw.origin(sides), axes=axes, **draw.faces())
        options = draw.faces() | {"origin": draw.origin(cells.shape), "axes": axes}
        beside_scipy(name, image, footprint=cells, **options)
        name = draw.one_of("minimum_filter1d", "maximum_filter1d")
        beside_scipy(name, image, sides[0], axes[0], **draw.faces())


def test_structures_that_are_not_flat(beside_scipy, draw):
    for _ in range(ROUNDS):
        image = draw.image()
        cells = draw.footprint(image.ndim, 3)
        beside_scipy(
            draw.one_of("grey_erosion", "grey_dilation"), image, footprint=cells,
            structure=draw.rng.uniform(-9, 90, cells.shape), origin=draw.origin(cells.shape),
            **draw.faces(), tolerance=300,
        )  # fmt: skip


def test_ranks(beside_scipy, draw):
    for _ in range(ROUNDS):
        image = draw.image(shapes=((13, 25, 40), (90, 101), (1, 3000)))
        axes = draw.axes(image.ndim)
        cells, sides = draw.footprint(len(axes), 9), draw.sides(len(axes), 6)
        options = draw.faces() | {"origin": draw.origin(cells.shape), "axes": axes}
        rank = int(draw.rng.integers(-cells.sum(), cells.sum()))
        beside_scipy("rank_filter", image, rank, footprint=cells, **options)
        beside_scipy("percentile_filter", image, 30, footprint=cells, **options)
        beside_scipy("median_filter", image, sides, axes=axes, **draw.faces())


def test_a_line_under_a_footprint_with_gaps(beside_scipy):
    """SciPy's own way for one axis passes over the gaps, so its way for two is the oracle."""
    line = np.random.default_rng(1).random(2000)
    cells = np.array([1, 0, 1, 1, 0, 0, 1], bool)
    expected = scipy.ndimage.median_filter(line[None], footprint=cells[None])[0]
    result = beside_scipy.ours("median_filter", line, footprint=cells)
    np.testing.assert_array_equal(on_host(result), expected)


def test_more_axes_than_are_filtered(beside_scipy, draw):
    series = draw.image(["int16"], [(6, 13, 14, 15)])
    beside_scipy("gaussian_filter", series, (1, 1, 1, 0))
    beside_scipy("gaussian_filter", series, (0, 1, 1, 1), output="float32", tolerance=SUMS)
    beside_scipy("correlate1d", series, [0.25, 0.5, 0.25], 0)
    beside_scipy("median_filter", series, (3, 1, 3, 3))
    beside_scipy("binary_erosion", series > 30, axes=(0, 1))
    beside_scipy("zoom", series, (1, 2, 1.5, 1), order=1)
    beside_scipy("rotate", series, 20, (0, 2), order=0)
