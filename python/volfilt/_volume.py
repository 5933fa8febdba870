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
        return tuple(map(operator.index, axes if np.iterable(axes) else [axes]))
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
        innermost: The three axes of the array that lie innermost, in ascending order.
        places: Where x, y and z are among per-axis values.
        spacing: Along x, y and z.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        axes: tuple[int, ...] | None,
        spacing: float | tuple[float, ...],
        orientation: str | None,
    ) -> None:
        if 0 in shape:
            raise ValueError(f"the array is empty: its shape is {shape}")
        self.axes = _volume_axes(axes, len(shape))
        self.shape = tuple(shape[axis] for axis in self.axes)

        def distance(axis: int) -> float:
            # A stride means nothing on an axis of one voxel, or on one that is broadcast.
            return abs(strides[axis]) if shape[axis] > 1 and strides[axis] else math.inf

        inside_out = sorted(range(len(shape) - 1, -1, -1), key=distance)  # Ties go to C order.
        self.innermost = sorted(inside_out[:3])
        self.order = tuple(axis for axis in inside_out if axis in self.axes)
        self.layout = self.order + tuple(axis for axis in inside_out if axis not in self.axes)
        self.places = tuple(self.axes.index(axis) for axis in self.order)

        self._listed = [*map(self.order.index, self.axes), *range(len(self.axes), 3)]
        self._orientation = None if orientation is None else self._sides(orientation, "orientation")
        self.spacing = self.per_axis(spacing, "spacing", 1.0)
        if not all(0 < step < math.inf for step in self.spacing):
            raise ValueError(f"spacing must be positive and finite, not {spacing}")

    def draft(self, shape: tuple[int, ...], dtype: str) -> _engine.Draft:
        """An empty one, for this volume or for a part of it."""
        return _engine.Draft(
            self.xyz(shape, "shape", 1), self.spacing, dtype, self._orientation, self._listed
        )

    def shape_of(self, draft: _engine.Draft) -> tuple[int, ...]:
        """That of the volume that it gives."""
        size = draft.size
        return tuple([size[self.places.index(place)] for place in range(len(self.places))])

    def result_shape(self, shape: tuple[int, ...], draft: _engine.Draft) -> tuple[int, ...]:
        """`shape`, with the volume's axes as the draft leaves them."""
        result = list(shape)
        for axis, length in zip(self.order, draft.size, strict=False):
            result[axis] = length
        return tuple(result)

    def xyz(self, values: Sequence[T], name: str, missing: T) -> list[T]:
        """One value for each axis, in the engine's order. `missing` stands for axes not there."""
        if len(values) != len(self.axes):
            raise ValueError(f"{name} has {len(values)} values, for {len(self.axes)} axes")
        return [values[place] for place in self.places] + [missing] * (3 - len(values))

    def per_axis(self, values: T | tuple[T, ...], name: str, missing: T) -> list[T]:
        """`xyz`, where a single value stands for all axes."""
        if isinstance(values, tuple):
            return self.xyz(values, name, missing)
        return [values] * len(self.axes) + [missing] * (3 - len(self.axes))

    def letter_of(self, axis: Any, name: str) -> str:
        """Which of x, y and z an axis of the array is."""
        dimensions = len(self.layout)
        if not isinstance(axis, (int, np.integer)):
            raise TypeError(f"{name} must be the number of an axis, not {axis!r}")
        if not -dimensions <= axis < dimensions or axis % dimensions not in self.order:
            raise ValueError(f"{name} must be one of the axes {self.axes}, not {axis}")
        return "xyz"[self.order.index(axis % dimensions)]

    def _sides(self, letters: str, name: str) -> str:
        """The letters along x, y and z. Axes that are not there take the sides that are left."""
        given = "".join(self.xyz(letters.upper(), name, ""))
        left = "".join(pair[0] for pair in ("RL", "AP", "SI") if not set(pair) & set(given))
        return (given + left)[:3]

    def sides_to_reach(self, letters: Any, name: str) -> str:
        if self._orientation is None:
            raise TypeError(
                'an array has no orientation of its own; give one, as orientation="LPS"'
            )
        sides = self._sides(_arguments.letters(letters, name), name)
        if sides[len(self.axes) :] != self._orientation[len(self.axes) :]:
            raise ValueError(f"{name} names a side that none of the array's axes runs towards")
        return sides

    def kernel(self, values: Any) -> NDArray[np.float64]:
        kernel = _arguments.weights(values, "kernel", len(self.axes)).transpose(self.places[::-1])
        return np.ascontiguousarray(kernel).reshape((1,) * (3 - kernel.ndim) + kernel.shape)


# Working one out takes as long as a small kernel runs.
_remembered = functools.lru_cache(Volume)


def volume_of(shape: tuple[int, ...], strides: tuple[int, ...], options: Options) -> Volume:
    axes, spacing = options.get("axes"), options.get("spacing")
    orientation = options.get("orientation")
    return _remembered(
        shape,
        strides,
        None if axes is None else _integers(axes),
        1.0
        if spacing is None
        else _arguments.one_or_several(spacing, "spacing", _arguments.number),
        None if orientation is None else _arguments.letters(orientation, "orientation"),
    )
