import numpy as np
import pytest
import scipy.ndimage

from volfilt._libraries import on_host

MODES = ["constant", "nearest", "mirror", "reflect", "wrap", "grid-wrap", "grid-constant"]
SHAPES = ((33, 40, 45), (90, 101), (40, 1, 70), (3000,))


def calls(draw, image):
    ndim = image.ndim
    yield "zoom", draw.one_of(2, 0.5, 1.5, draw.rng.uniform(0.4, 1.7, ndim).tolist())
    yield "shift", draw.one_of(0.5, -3, 0.2, draw.rng.uniform(-60, 60, ndim).tolist())
    yield "affine_transform", np.eye(ndim) + draw.rng.uniform(-0.3, 0.3, (ndim, ndim)), -2.5
    yield "affine_transform", draw.rng.uniform(0.5, 1.2, ndim), 0.3
    places = draw.rng.uniform(-150, 200, (ndim, 40, 50))
    yield "map_coordinates", draw.one_of(places, places.astype("float32"), (2 * places).round() / 2)
    if ndim > 1:
        yield "rotate", draw.one_of(90, 45, 17.3), (0, ndim - 1), draw.one_of(True, False)


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("order", [0, 1, 3])
def test_each_mode(beside_scipy, draw, order, mode):
    for _ in range(4):
        image = draw.image(draw.TYPES if order < 3 else ("float32", "float64"), SHAPES)
        for name, *arguments in calls(draw, image):
            options = {"order": order, "mode": mode, "cval": draw.one_of(0, 7.5)}
            if name == "zoom":
                options["grid_mode"] = draw.one_of(True, False)
            if draw.rng.random() < 0.2:
                options["prefilter"] = False
            # In float64, a position of 3000 has lost 12 bits.
            tolerance = order * (1000 if image.dtype == "float32" else 2e6)
            beside_scipy(name, image, *arguments, **options, tolerance=tolerance)


@pytest.mark.parametrize("dtype", ["uint8", "int16"])
def test_a_cubic_integer_is_the_nearest_or_ties(beside_scipy, draw, dtype):
    image = draw.image([dtype], SHAPES[:1])
    limits = np.iinfo(dtype)
    for name, *arguments in calls(draw, image):
        exact = getattr(scipy.ndimage, name)(image, *arguments, output=float)
        result = on_host(beside_scipy.ours(name, image, *arguments))
        assert result.dtype == dtype
        assert abs(result - exact.clip(limits.min, limits.max)).max() <= 0.5 + 1e-9


def test_an_output_of_other_axes(beside_scipy, draw):
    image = draw.image(["float64"], SHAPES[:1])
    beside_scipy("affine_transform", image, draw.rng.random((3, 2)), 1, (30, 20), tolerance=1e4)
    beside_scipy("map_coordinates", image, draw.rng.integers(0, 33, (3, 4, 5, 6, 17)), order=1)


@pytest.mark.parametrize("mode", MODES)
def test_coefficients(beside_scipy, draw, mode):
    image = draw.image(shapes=SHAPES[:2])
    beside_scipy("spline_filter", image, mode=mode, tolerance=1e5)
    beside_scipy("spline_filter1d", image, 3, 0, "float32", mode, tolerance=3000)


@pytest.mark.parametrize("mode", ["nearest", "grid-constant", "constant", "mirror"])
def test_a_coordinate_of_nan(beside_scipy, mode):
    beside_scipy("map_coordinates", np.arange(9.0), [[np.nan, 2]], order=1, mode=mode, cval=5)


def test_a_padding_that_scipy_wraps_is_left_to_it(beside_scipy):
    with pytest.raises(NotImplementedError, match="does not hold cval"):
        beside_scipy.ours("shift", np.ones(9, "uint8"), 1.5, mode="grid-constant", cval=-1)
