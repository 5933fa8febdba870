"""Correlations.

To a real type they run on the engine's convolutions. To an integer, SciPy truncates after each
axis, so there every sum is made in its order.
"""

import functools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._engine import ndimage as kernels
from .._libraries import on_host
from ._arrays import Output, array_of, is_array, require_arithmetic, take_root
from ._chain import Chain
from ._dispatch import FEW_IF_QUICK, drop_in, require, valid
from ._windows import (
    axes_of,
    axes_reached,
    axis_of,
    beyond,
    boundary_of,
    each,
    first_offset,
    offsets_of,
    window_of,
)

_EPSILON = float(np.finfo(float).eps)  # SciPy takes a smaller weight, or difference, for 0.
_NO_WIDTH = 1e-15


class Line(NamedTuple):
    axis: int
    weights: NDArray[np.float64]
    mode: Any
    origin: Any = 0
    divisor: int = 1


def _add_convolution(chain: Chain, lines: Sequence[Line], cval: Any) -> None:
    taps, shift = [[1.0]] * 3, [0] * 3
    for line in lines:
        place, length = chain.order.index(line.axis), len(line.weights)
        taps[place] = (line.weights[::-1] / line.divisor).tolist()
        shift[place] = first_offset(length, line.origin) + (length - 1) // 2
    kernels.separable(chain.draft, taps, shift, beyond(boundary_of(lines[0].mode), cval))


def _add_exact_sum(chain: Chain, line: Line, cval: Any, dtype: str) -> None:
    weights, length = line.weights, len(line.weights)
    middle = length // 2
    kind, places = kernels.Taps.SUM, [length - 1, *range(length - 1)]
    for sign, paired in ((-1, kernels.Taps.ODD_SUM), (1, kernels.Taps.EVEN_SUM)):
        if length % 2 and (abs(weights[:middle] - sign * weights[:middle:-1]) <= _EPSILON).all():
            kind, places = paired, [middle, *range(middle)]
    offsets = np.zeros((len(places), 3), np.int64)
    offsets[:, chain.order.index(line.axis)] = np.add(places, first_offset(length, line.origin))
    outside = beyond(boundary_of(line.mode), cval)
    kernels.taps(chain.draft, kind, offsets, weights[places], line.divisor, outside, dtype)


def _filter_lines(array: Any, lines: Sequence[Line], cval: Any, output: Output) -> Any:
    if not lines:
        return output.copy_of(array)
    chain = Chain(array, [line.axis for line in lines])
    boundaries = {boundary_of(line.mode) for line in lines}
    if output.is_real and len(boundaries) == 1 and (cval == 0 or "zero" not in boundaries):
        _add_convolution(chain, lines, cval)
        return chain.run(output)
    for line in lines:
        if output.is_real:
            _add_convolution(chain, [line], cval)
        else:
            _add_exact_sum(chain, line, cval, output.dtype)
    return chain.run(output)


def _correlate1d(
    array: Any, weights: NDArray[Any], axis: Any, output: Any, mode: Any, cval: Any, origin: Any
) -> Any:
    line = Line(axis_of(axis, array.ndim), weights, mode, origin)
    return _filter_lines(array, [line], cval, Output(output, array))


@drop_in(FEW_IF_QUICK)
def correlate1d(
    input: Any, weights: Any, axis: int = -1, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    taps = window_of(weights, float, [0])
    return _correlate1d(array_of(input), taps, axis, output, mode, cval, origin)


@drop_in(FEW_IF_QUICK)
def convolve1d(
    input: Any, weights: Any, axis: int = -1, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    taps = window_of(weights, float, [0])[::-1]
    mirrored = len(taps) % 2 - 1 - origin
    return _correlate1d(array_of(input), taps, axis, output, mode, cval, mirrored)


@functools.lru_cache(typed=True)
def _remembered_weights(sigma: Any, order: Any, truncate: Any, radius: Any) -> NDArray[np.float64]:
    """A derivative is the Gaussian times a Hermite polynomial."""
    radius = int(truncate * float(sigma) + 0.5) if radius is None else radius
    valid(operator.index(radius) >= 0 and operator.index(order) >= 0)
    x = np.arange(-radius, radius + 1)
    bell = np.exp(-0.5 / (sigma * sigma) * x**2)
    deviation = math.sqrt(sigma * sigma)  # Rounded as in the bell, if sigma is a float32.
    hermite = np.polynomial.hermite_e.hermeval(x / deviation, [0] * order + [1])
    weights: NDArray[np.float64] = bell / bell.sum() * hermite / deviation**order
    return weights


def _gaussian_weights(*arguments: Any) -> NDArray[np.float64]:
    scalars: list[Any] = [on_host(x)[()] if is_array(x) else x for x in arguments]
    return _remembered_weights(*scalars)


def _gaussian(
    array: Any, sigma: Any, order: Any, output: Output, mode: Any, cval: Any, truncate: Any = 4.0,
    *, radius: Any = None, axes: Any = None,
) -> Any:  # fmt: skip
    along = axes_of(axes, array.ndim)
    values = (each(value, len(along)) for value in (sigma, order, radius, mode))
    lines = [
        Line(axis, _gaussian_weights(its_sigma, its_order, truncate, its_radius), its_mode)
        for axis, its_sigma, its_order, its_radius, its_mode in zip(along, *values, strict=True)
        if its_sigma > _NO_WIDTH
    ]
    return _filter_lines(array, lines, cval, output)


@drop_in(FEW_IF_QUICK)
def gaussian_filter1d(
    input: Any, sigma: float, axis: int = -1, order: int = 0, output: Any = None,
    mode: str = "reflect", cval: float = 0.0, truncate: float = 4.0, *, radius: int | None = None,
) -> Any:  # fmt: skip
    weights = _gaussian_weights(sigma, order, truncate, radius)
    return _correlate1d(array_of(input), weights, axis, output, mode, cval, 0)


@drop_in()
def gaussian_filter(
    input: Any, sigma: Any, order: Any = 0, output: Any = None, mode: Any = "reflect",
    cval: float = 0.0, truncate: float = 4.0, *, radius: Any = None, axes: Any = None,
) -> Any:  # fmt: skip
    array = array_of(input)
    result = Output(output, array)
    return _gaussian(array, sigma, order, result, mode, cval, truncate, radius=radius, axes=axes)


def _sum_over_axes(
    array: Any, axes: Any, mode: Any, output: Output, part: Callable[[int, Any, Output], Any]
) -> Any:
    """In the output's type, but in a new array."""
    require(output.dtype != "bool", "the result is bool")
    require_arithmetic(array, output.dtype)
    along = axes_of(axes, array.ndim)
    require(along, "it filters no axis")
    pairs = zip(along, each(mode, len(along)), strict=True)
    return functools.reduce(
        operator.iadd, (part(*pair, Output(output.dtype, array)) for pair in pairs)
    )


@drop_in()
def gaussian_laplace(
    input: Any, sigma: Any, output: Any = None, mode: Any = "reflect", cval: float = 0.0, *,
    axes: Any = None, **kwargs: Any,
) -> Any:  # fmt: skip
    array = array_of(input)
    along = axes_of(axes, array.ndim)
    given = each(sigma, len(along))
    by_axis = dict(zip(along if len(along) < array.ndim else sorted(along), given, strict=True))
    sigmas = [by_axis.get(axis, 0) for axis in range(array.ndim)]

    def part(axis: int, its_mode: Any, into: Output) -> Any:
        orders = [2 * (other == axis) for other in range(array.ndim)]
        return _gaussian(array, sigmas, orders, into, its_mode, cval, **kwargs)

    result = Output(output, array)
    return result.holding(_sum_over_axes(array, along, mode, result, part))


@drop_in()
def gaussian_gradient_magnitude(
    input: Any, sigma: Any, output: Any = None, mode: Any = "reflect", cval: float = 0.0, *,
    axes: Any = None, **kwargs: Any,
) -> Any:  # fmt: skip
    array = array_of(input)

    def part(axis: int, its_mode: Any, into: Output) -> Any:
        orders = [int(other == axis) for other in range(array.ndim)]
        slope = _gaussian(array, sigma, orders, into, its_mode, cval, **kwargs)
        slope *= slope
        return slope

    result = Output(output, array)
    squares = _sum_over_axes(array, axes, mode, result, part)
    take_root(squares)
    return result.holding(squares)


@drop_in()
def laplace(
    input: Any, output: Any = None, mode: Any = "reflect", cval: float = 0.0, *, axes: Any = None
) -> Any:
    array = array_of(input)
    result, along = Output(output, array), axes_of(axes, array.ndim)
    chain = Chain(array, along)
    # Nothing is lost before the sum then, where SciPy converts the part of each axis.
    is_whole = (
        chain.dtype.endswith(("int8", "int16"))
        and float(cval).is_integer()
        and result.dtype != "bool"
    )
    if along and isinstance(mode, str) and (result.is_real or is_whole):
        steps = np.eye(array.ndim, dtype=np.int64)[along]
        offsets = chain.offsets(np.vstack([0 * steps[:1], steps, -steps]))
        weights = np.array([-2.0 * len(along)] + [1.0] * (2 * len(along)))
        outside = beyond(boundary_of(mode), cval)
        kernels.taps(chain.draft, kernels.Taps.SUM, offsets, weights, 1, outside, result.dtype)
        return chain.run(result)

    def part(axis: int, its_mode: Any, into: Output) -> Any:
        return _filter_lines(array, [Line(axis, np.array([1.0, -2, 1]), its_mode)], cval, into)

    return result.holding(_sum_over_axes(array, along, mode, result, part))


def _edges(array: Any, axis: Any, output: Any, mode: Any, cval: Any, middle: float) -> Any:
    along, modes = axis_of(axis, array.ndim), each(mode, array.ndim)
    lines = [Line(along, np.array([-1.0, 0, 1]), modes[along])]
    lines += [Line(i, np.array([1, middle, 1]), modes[i]) for i in range(array.ndim) if i != along]
    return _filter_lines(array, lines, cval, Output(output, array))


@drop_in()
def sobel(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: float = 0.0
) -> Any:
    return _edges(array_of(input), axis, output, mode, cval, 2.0)


@drop_in()
def prewitt(
    input: Any, axis: int = -1, output: Any = None, mode: Any = "reflect", cval: float = 0.0
) -> Any:
    return _edges(array_of(input), axis, output, mode, cval, 1.0)


def _mean_line(axis: int, size: int, mode: Any, origin: Any) -> Line:
    valid(size >= 1)
    return Line(axis, np.ones(size), mode, origin, size)


@drop_in(FEW_IF_QUICK)
def uniform_filter1d(
    input: Any, size: int, axis: int = -1, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    array = array_of(input)
    line = _mean_line(axis_of(axis, array.ndim), operator.index(size), mode, origin)
    return _filter_lines(array, [line], cval, Output(output, array))


@drop_in()
def uniform_filter(
    input: Any, size: Any = 3, output: Any = None, mode: Any = "reflect", cval: float = 0.0,
    origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = array_of(input)
    along = axes_of(axes, array.ndim)
    values = (each(value, len(along)) for value in (size, mode, origin))
    lines = [
        _mean_line(axis, int(length), its_mode, its_origin)
        for axis, length, its_mode, its_origin in zip(along, *values, strict=True)
        if length > 1
    ]
    return _filter_lines(array, lines, cval, Output(output, array))


def _correlate(
    array: Any, weights: Any, output: Any, mode: Any, cval: Any, origin: Any, axes: Any, sign: int
) -> Any:
    """With a sign of -1 it convolves."""
    along, result = axes_of(axes, array.ndim), Output(output, array)
    kernel = window_of(weights, float, along)
    counts = abs(kernel) > _EPSILON
    offsets = sign * offsets_of(counts, origin, along, array.ndim)[::sign]
    values = np.ascontiguousarray(kernel[counts][::sign])
    chain, outside = Chain(array, axes_reached(offsets)), beyond(boundary_of(mode), cval)
    offsets = chain.offsets(offsets)
    # The dense kernels would multiply a NaN by the weights of 0 too.
    if result.is_real and counts.all():
        size = offsets[-1] - offsets[0] + 1
        shift = offsets[0] + (size - 1) // 2
        kernels.dense(chain.draft, values[::-1].copy(), size.tolist(), shift.tolist(), outside)
    else:
        kernels.taps(chain.draft, kernels.Taps.SUM, offsets, values, 1, outside, result.dtype)
    return chain.run(result)


@drop_in()
def correlate(
    input: Any, weights: Any, output: Any = None, mode: str = "reflect", cval: float = 0.0,
    origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    return _correlate(array_of(input), weights, output, mode, cval, origin, axes, 1)


@drop_in()
def convolve(
    input: Any, weights: Any, output: Any = None, mode: str = "reflect", cval: float = 0.0,
    origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    return _correlate(array_of(input), weights, output, mode, cval, origin, axes, -1)
