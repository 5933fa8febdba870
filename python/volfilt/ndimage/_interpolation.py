"""SciPy's ways to say where each output lies in the input."""

import math
import operator
from typing import Any

import numpy as np
import scipy.special

from .._libraries import library_of, on_host
from ._arrays import Output, array_of, converted, dtype_name, is_array, packed
from ._dispatch import FEW, drop_in, require, valid
from ._peers import scipy_function
from ._splines import Positions, Spline, coefficients
from ._windows import axis_of, each


@drop_in()
def spline_filter1d(
    input: Any, order: int = 3, axis: int = -1, output: Any = np.float64, mode: str = "mirror"
) -> Any:
    array = array_of(input)
    if order in (0, 1):
        return Output(output, array).copy_of(array)
    return coefficients(array, [axis_of(axis, array.ndim)], order, mode, Output(output, array))


@drop_in()
def spline_filter(
    input: Any, order: int = 3, output: Any = np.float64, mode: str = "mirror"
) -> Any:
    array = array_of(input)
    valid(order >= 2)
    return coefficients(array, range(array.ndim), order, mode, Output(output, array))


def _few_points(input: Any, coordinates: Any, *arguments: Any, **keywords: Any) -> float:
    order = arguments[1] if len(arguments) > 1 else keywords.get("order", 3)
    points = np.size(coordinates) / max(input.ndim, 1)
    # A few points are not worth a conversion of the input, unless it needs a prefilter anyway.
    return float(max(points, input.size) if order > 1 else points - input.size / 64)


@drop_in(FEW // 2, _few_points)
def map_coordinates(
    input: Any, coordinates: Any, output: Any = None, order: int = 3, mode: str = "constant",
    cval: float = 0.0, prefilter: bool = True,
) -> Any:  # fmt: skip
    array, spline = array_of(input), Spline(order, mode, cval, prefilter)
    places = array_of(coordinates, library_of(array))
    valid(places.ndim > 1 and len(places) == array.ndim)
    if not dtype_name(places.dtype).startswith("float"):
        places = converted(places, "float64")
    result = Output(output, array, places.shape[1:])
    return spline.at_coordinates(array, [packed(along) for along in places], result)


def _largest_size(input: Any, *arguments: Any, **keywords: Any) -> float:
    shape = arguments[2] if len(arguments) > 2 else keywords.get("output_shape")
    output = arguments[3] if len(arguments) > 3 else keywords.get("output")
    return float(
        max(input.size, math.prod(getattr(output, "shape", ()) if shape is None else shape))
    )


@drop_in(FEW // 2, _largest_size)
def affine_transform(
    input: Any, matrix: Any, offset: Any = 0.0, output_shape: Any = None, output: Any = None,
    order: int = 3, mode: str = "constant", cval: float = 0.0, prefilter: bool = True,
) -> Any:  # fmt: skip
    array, spline = array_of(input), Spline(order, mode, cval, prefilter)
    if output_shape is None:
        output_shape = (output if is_array(output) else array).shape
    valid(len(output_shape) > 0 and min(map(operator.index, output_shape)) >= 0)
    result, ndim = Output(output, array, output_shape), array.ndim
    rows = on_host(matrix).astype(float, casting="same_kind")
    if rows.shape in ((ndim, ndim + 1), (ndim + 1, ndim + 1)):
        valid(len(rows) == ndim or rows[ndim].tolist() == [0] * ndim + [1])
        rows, offset = rows[:ndim, :ndim], rows[:ndim, ndim]
    shifts = np.array(each(on_host(offset) if is_array(offset) else offset, ndim), float)
    valid(shifts.ndim == 1 and rows.shape in ((ndim,), (ndim, len(result.shape))))
    if rows.ndim == 2:
        return spline.at(array, Positions(rows, shifts), result)
    valid(len(result.shape) == ndim)
    require(rows.all(), "a scale is 0")
    return spline.at(array, Positions(np.diag(rows), start=shifts / rows), result)


@drop_in()
def shift(
    input: Any, shift: Any, output: Any = None, order: int = 3, mode: str = "constant",
    cval: float = 0.0, prefilter: bool = True,
) -> Any:  # fmt: skip
    array, spline = array_of(input), Spline(order, mode, cval, prefilter)
    start = np.array([-float(step) for step in each(shift, array.ndim)])
    return spline.at(array, Positions(np.eye(array.ndim), start=start), Output(output, array))


def _zoomed_size(input: Any, zoom: Any, *_: Any, **__: Any) -> float:
    return float(input.size * max(1, math.prod(each(zoom, input.ndim))))


@drop_in(FEW, _zoomed_size)
def zoom(
    input: Any, zoom: Any, output: Any = None, order: int = 3, mode: str = "constant",
    cval: float = 0.0, prefilter: bool = True, *, grid_mode: bool = False,
) -> Any:  # fmt: skip
    array, spline = array_of(input), Spline(order, mode, cval, prefilter)
    factors = each(on_host(zoom) if is_array(zoom) else zoom, array.ndim)
    shape = [int(round(n * factor)) for n, factor in zip(array.shape, factors, strict=True)]  # noqa: RUF046
    valid(min(shape) >= 0)
    result = Output(output, array, shape)
    if prefilter and all(factor == 1 for factor in factors):
        return result.copy_of(array)
    if grid_mode and mode in ("constant", "wrap"):
        scipy_function("zoom")([0], 2, order=0, mode=mode, grid_mode=True)  # For its own warning.
    ends, half = (0, 0.5) if grid_mode else (1, 0.0)
    scales = [
        (old - ends) / (new - ends) if new > ends else 1
        for old, new in zip(array.shape, shape, strict=True)
    ]
    halves = np.full(array.ndim, half)
    return spline.at(array, Positions(np.diag(np.array(scales, float)), -halves, halves), result)


@drop_in(FEW // 2)
def rotate(
    input: Any, angle: float, axes: Any = (1, 0), reshape: bool = True, output: Any = None,
    order: int = 3, mode: str = "constant", cval: float = 0.0, prefilter: bool = True,
) -> Any:  # fmt: skip
    array, spline = array_of(input), Spline(order, mode, cval, prefilter)
    plane = sorted(axis_of(axis, array.ndim) for axis in axes)
    valid(len(plane) == 2)
    require(plane[0] != plane[1], "its plane has one axis")
    cosine, sine = scipy.special.cosdg(angle), scipy.special.sindg(angle)
    turn = np.array([[cosine, sine], [-sine, cosine]], float)
    shape = np.array(array.shape)
    sides = shape[plane]
    if reshape:
        corners = sides[:, None] * [[0, 0, 1, 1], [0, 1, 0, 1]]
        shape[plane] = np.ptp(turn @ corners, axis=1) + 0.5
    rows, shifts = np.eye(array.ndim), np.zeros(array.ndim)
    rows[np.ix_(plane, plane)] = turn
    shifts[plane] = (sides - 1) / 2 - turn @ ((shape[plane] - 1) / 2)
    return spline.at(array, Positions(rows, shifts), Output(output, array, shape.tolist()), plane)
