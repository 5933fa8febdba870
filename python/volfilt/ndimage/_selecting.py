"""Minima, maxima and ranks."""

import math
import operator
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._engine import ndimage as kernels
from .._libraries import on_host
from ._arrays import Output, array_of, require_held
from ._chain import Chain
from ._dispatch import FEW_IF_QUICK, drop_in, require, valid
from ._peers import scipy_function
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


def _selectable(boundary: str, cval: Any, dtype: str) -> kernels.Beyond:
    if boundary == "zero" and dtype.startswith("float"):
        require(not math.isnan(cval), "cval is NaN")
    elif boundary == "zero":
        require_held(cval, dtype)
    return beyond(boundary, cval)


def _warn_of_both(size: Any, footprint: Any) -> None:
    if size is not None and footprint is not None:
        scipy_function("minimum_filter")([0], 1, [1])  # For its own warning.


@dataclass
class Window:
    """SciPy's arguments, which a dilation mirrors."""

    size: Any
    footprint: Any
    structure: Any
    mode: Any
    cval: Any
    origin: Any
    axes: Any

    def erode(self, array: Any, output: Any = None) -> Any:
        return self.extreme(array, output, is_greatest=False, sign=1)

    def dilate(self, array: Any, output: Any = None) -> Any:
        return self.extreme(array, output, is_greatest=True, sign=-1)

    def extreme(self, array: Any, output: Any, *, is_greatest: bool, sign: int = 1) -> Any:
        _warn_of_both(self.size, self.footprint)
        along, result = axes_of(self.axes, array.ndim), Output(output, array)
        if self.structure is not None:
            return self._plus_structure(array, along, result, is_greatest, sign)
        if self.footprint is None:
            valid(self.size is not None)
            return self._of_box(array, along, self.size, result, is_greatest, sign)
        if (cells := on_host(self.footprint)).all():
            return self._of_box(array, along, cells.shape, result, is_greatest, sign)

        valid(cells.any())
        offsets = offsets_of(window_of(cells, bool, along), self.origin, along, array.ndim)
        chain = Chain(array, axes_reached(offsets))
        outside = _selectable(boundary_of(self.mode), self.cval, chain.dtype)
        rank = len(offsets) - 1 if is_greatest else 0
        kernels.rank(chain.draft, chain.offsets(sign * offsets[::sign]), rank, outside)
        return chain.run(result, chain.dtype)

    def _of_box(
        self, array: Any, along: list[int], size: Any, output: Output, is_greatest: bool, sign: int
    ) -> Any:
        boxes: dict[str, tuple[list[int], list[int]]] = {}
        values = (each(value, len(along)) for value in (size, self.origin, self.mode))
        lines = [line for line in zip(along, *values, strict=True) if line[1] > 1]
        for axis, given, origin, mode in lines:
            length = operator.index(given) if sign < 0 else int(given)
            first = first_offset(length, origin)
            firsts, lengths = boxes.setdefault(
                boundary_of(mode), ([0] * array.ndim, [1] * array.ndim)
            )
            firsts[axis], lengths[axis] = first if sign > 0 else 1 - first - length, length
        chain = Chain(array, [line[0] for line in lines])
        # SciPy converts after the first axis.
        keeps_order = output.is_real or np.can_cast(chain.dtype, output.dtype) or len(lines) < 2
        require(keeps_order, "the output's type does not hold the input's values")
        for boundary, (firsts, lengths) in boxes.items():
            outside = _selectable(boundary, self.cval, chain.dtype)
            box = chain.xyz(firsts, 0), chain.xyz(lengths, 1)
            kernels.extreme_of_box(chain.draft, *box, is_greatest, outside)
        return chain.run(output, chain.dtype)

    def _plus_structure(
        self, array: Any, along: list[int], output: Output, is_greatest: bool, sign: int
    ) -> Any:
        heights = window_of(self.structure, float, along)
        cells = np.ones(heights.shape, bool)
        if self.footprint is not None:
            cells = window_of(self.footprint, bool, along)
        valid(cells.shape == heights.shape)
        offsets = sign * offsets_of(cells, self.origin, along, array.ndim)[::sign]
        chain = Chain(array, axes_reached(offsets))
        weights = (heights if is_greatest else -heights)[cells][::sign].copy()
        require(chain.dtype != "bool" or not weights.any(), "it adds to bool")
        # SciPy adds all but the first in the input's type.
        if chain.dtype.startswith("float"):
            weights[1:] = weights[1:].astype(chain.dtype)
        else:
            require(np.isfinite(weights).all(), "the structure is not finite")
            weights[1:] = np.fmod(np.trunc(weights[1:]), 256.0 ** np.dtype(chain.dtype).itemsize)
        kind = kernels.Taps.GREATEST if is_greatest else kernels.Taps.LEAST
        outside = _selectable(boundary_of(self.mode), self.cval, chain.dtype)
        kernels.taps(chain.draft, kind, chain.offsets(offsets), weights, 1, outside, output.dtype)
        return chain.run(output)

    def rank(self, array: Any, output: Any, rank_among: Any) -> Any:
        """`rank_among(count)` may count from the end."""
        along = axes_of(self.axes, array.ndim)
        cells = self.footprint
        if cells is None:
            cells = np.ones(each(self.size, len(along)), bool)
        offsets = offsets_of(window_of(cells, bool, along), self.origin, along, array.ndim)
        rank = range(len(offsets))[rank_among(len(offsets))]
        if rank in (0, len(offsets) - 1):
            return self.extreme(array, output, is_greatest=rank > 0)
        _warn_of_both(self.size, self.footprint)
        chain = Chain(array, axes_reached(offsets))
        outside = _selectable(boundary_of(self.mode), self.cval, chain.dtype)
        kernels.rank(chain.draft, chain.offsets(offsets), rank, outside)
        return chain.run(Output(output, array), chain.dtype)


def _line(array: Any, size: Any, axis: Any, mode: Any, cval: Any, origin: Any) -> Window:
    first_offset(operator.index(size), origin)
    boundary_of(mode)
    return Window(size, None, None, mode, cval, [origin], [axis_of(axis, array.ndim)])


@drop_in(FEW_IF_QUICK)
def minimum_filter1d(
    input: Any, size: int, axis: int = -1, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    array = array_of(input)
    return _line(array, size, axis, mode, cval, origin).extreme(array, output, is_greatest=False)


@drop_in(FEW_IF_QUICK)
def maximum_filter1d(
    input: Any, size: int, axis: int = -1, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: int = 0,
) -> Any:  # fmt: skip
    array = array_of(input)
    return _line(array, size, axis, mode, cval, origin).extreme(array, output, is_greatest=True)


@drop_in()
def minimum_filter(
    input: Any, size: Any = None, footprint: Any = None, output: Any = None, mode: Any = "reflect",
    cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    window = Window(size, footprint, None, mode, cval, origin, axes)
    return window.extreme(array_of(input), output, is_greatest=False)


@drop_in()
def maximum_filter(
    input: Any, size: Any = None, footprint: Any = None, output: Any = None, mode: Any = "reflect",
    cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    window = Window(size, footprint, None, mode, cval, origin, axes)
    return window.extreme(array_of(input), output, is_greatest=True)


@drop_in()
def rank_filter(
    input: Any, rank: int, size: Any = None, footprint: Any = None, output: Any = None,
    mode: str = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    window = Window(size, footprint, None, mode, cval, origin, axes)
    return window.rank(array_of(input), output, lambda _: rank)


@drop_in()
def median_filter(
    input: Any, size: Any = None, footprint: Any = None, output: Any = None, mode: str = "reflect",
    cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    window = Window(size, footprint, None, mode, cval, origin, axes)
    return window.rank(array_of(input), output, lambda count: count // 2)


@drop_in()
def percentile_filter(
    input: Any, percentile: float, size: Any = None, footprint: Any = None, output: Any = None,
    mode: str = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    share = percentile + 100.0 if percentile < 0 else percentile
    valid(0 <= share <= 100)
    window = Window(size, footprint, None, mode, cval, origin, axes)
    return window.rank(array_of(input), output, lambda n: min(int(float(n) * share / 100), n - 1))
