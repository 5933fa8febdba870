"""SciPy's arguments for axes, windows and what lies beyond the faces."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine import ndimage as kernels
from .._libraries import on_host
from ._dispatch import require, valid

Offsets = NDArray[np.int64]  # A row for each, with a column for each axis of the array.

_BOUNDARIES = {
    "constant": "zero",
    "grid-constant": "zero",
    "grid-mirror": "reflect",
    "grid-wrap": "wrap",
    "mirror": "mirror",
    "nearest": "clamp",
    "reflect": "reflect",
    "wrap": "wrap",
}


def boundary_of(mode: Any) -> str:
    """Of a filter. The interpolations have other modes."""
    valid(isinstance(mode, str) and mode in _BOUNDARIES)
    return _BOUNDARIES[mode]


def beyond(boundary: str, cval: Any = 0) -> kernels.Beyond:
    valid(not isinstance(cval, (complex, np.complexfloating)))
    fill = float(cval)
    return kernels.Beyond(boundary, fill if boundary == "zero" else 0)


def axis_of(axis: Any, ndim: int) -> int:
    return range(ndim)[operator.index(axis)]


def axes_of(axes: Any, ndim: int) -> list[int]:
    if axes is None:
        return list(range(ndim))
    result = [axis_of(axis, ndim) for axis in (axes if np.iterable(axes) else [axes])]
    valid(len(set(result)) == len(result))
    return result


def each(value: Any, count: int) -> list[Any]:
    """One for each of `count` axes, from one for all if need be."""
    if isinstance(value, (str, int, float)) or not np.iterable(value):
        return [value] * count
    values = list(value)
    valid(len(values) == count)
    return values


def first_offset(length: int, origin: Any) -> int:
    first = -(length // 2) - operator.index(origin)
    valid(first <= 0 < first + length)
    return first


def window_of(given: Any, dtype: type, axes: Sequence[int]) -> NDArray[Any]:
    """Weights, a footprint or a structure."""
    window = on_host(given)
    require(window.dtype.kind != "c", "the numbers are complex")
    valid(window.ndim == len(axes) and window.size > 0)
    require(axes and list(axes) == sorted(axes), "its axes are not in ascending order")
    return window.astype(dtype)


def offsets_of(footprint: NDArray[Any], origin: Any, axes: Sequence[int], ndim: int) -> Offsets:
    """In the order of memory."""
    origins = each(origin, len(axes))
    firsts = [first_offset(*pair) for pair in zip(footprint.shape, origins, strict=True)]
    places = np.argwhere(footprint)
    require(len(places), "its window is empty")
    offsets = np.zeros((len(places), ndim), np.int64)
    offsets[:, axes] = places + firsts
    return offsets


def axes_reached(offsets: Offsets) -> list[int]:
    return [axis for axis, steps in enumerate(offsets.T.tolist()) if any(steps)]
