"""How an array's axes map onto the engine's x, y and z."""

import functools
import math
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _engine
from ._options import Options

T = TypeVar("T")


def _integers(axes: Any) -> tuple[int, ...]:
    try:
        return tuple(operator.index(axis) for axis in (axes if np.iterable(axes) else [axes]))
    except TypeError:
        raise TypeError(f"axes must be integers, not {axes!r}") from None


def _volume_axes(axes: tuple[int, ...] | None, dimensions: int) -> list[int]:
    if axes is None:
        if not 1 <= dimensions <= 3:
            remedy = "; name up to 3 of them with axes=" if dimensions else ""
            raise ValueError(f"a volume has 1 to 3 axes, and the array has {dimensions}{remedy}")
        return list(range(dimensions))
    if not all(-dimensions <= axis < dimensions for axis in axes):
        raise ValueError(f"axes={axes} is out of range for an array with {dimensions} axes")
    result = [axis % dimensions for axis in axes]
    if not 1 <= len(result) <= 3 or result != sorted(set(result)):
        raise ValueError(f"axes must name 1 to 3 different axes in ascending order, not {axes}")
    return result


class Volume:
    """The axes of an array that are filtered. The one that is innermost in memory becomes x.

    Attributes:
        axes: Those axes in ascending order, which is the order of per-axis values.
        order: The same, as x, y and z.
        layout: `order`, and then the array's other axes from the inside out.
        places: Where x, y and z are among per-axis values.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        axes: tuple[int, ...] | None,
        spacing: float | tuple[float, ...],
    ) -> None:
        if 0 in shape:
            raise ValueError(f"the array is empty: its shape is {shape}")
        self.axes = _volume_axes(axes, len(shape))
        self.shape = tuple(shape[axis] for axis in self.axes)

        def distance(axis: int) -> float:
            # A stride means nothing on an axis of one voxel, or on one that is broadcast.
            return abs(strides[axis]) if shape[axis] > 1 and strides[axis] else math.inf

        inside_out = sorted(range(len(shape) - 1, -1, -1), key=distance)  # Ties go to C order.
        self.order = tuple(axis for axis in inside_out if axis in self.axes)
        self.layout = self.order + tuple(axis for axis in inside_out if axis not in self.axes)
        self.places = tuple(self.axes.index(axis) for axis in self.order)

        self._size = self.xyz(self.shape, "shape", 1)
        self._spacing = self._per_axis(spacing, "spacing", 1.0)
        if not all(0 < step < math.inf for step in self._spacing):
            raise ValueError(f"spacing must be positive and finite, not {spacing}")

    @property
    def grid(self) -> _engine.Grid:
        return _engine.Grid(self._size, self._spacing)

    def xyz(self, values: Sequence[T], name: str, missing: T) -> list[T]:
        """One value for each axis, in the engine's order. `missing` stands for axes not there."""
        if len(values) != len(self.axes):
            raise ValueError(f"{name} has {len(values)} values, for {len(self.axes)} axes")
        return [values[place] for place in self.places] + [missing] * (3 - len(values))

    def _per_axis(self, values: T | tuple[T, ...], name: str, missing: T) -> list[T]:
        """`xyz`, where a single value stands for all axes."""
        if isinstance(values, tuple):
            return self.xyz(values, name, missing)
        return [values] * len(self.axes) + [missing] * (3 - len(self.axes))

    def lengths(self, values: Any, name: str) -> list[float | str]:
        return self._per_axis(_arguments.one_or_several(values, name, _arguments.length), name, 0.0)

    def kernel(self, values: Any) -> NDArray[np.float64]:
        kernel = _arguments.weights(values, "kernel", len(self.axes)).transpose(self.places[::-1])
        return np.ascontiguousarray(kernel).reshape((1,) * (3 - kernel.ndim) + kernel.shape)


# Working one out takes as long as a small kernel runs.
_remembered = functools.lru_cache(Volume)


def volume_of(shape: tuple[int, ...], strides: tuple[int, ...], options: Options) -> Volume:
    axes, spacing = options.get("axes"), options.get("spacing")
    return _remembered(
        shape,
        strides,
        None if axes is None else _integers(axes),
        1.0
        if spacing is None
        else _arguments.one_or_several(spacing, "spacing", _arguments.number),
    )
