"""How an array's axes map onto the engine's x, y and z."""

import math
import operator
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _arguments, _engine
from ._options import Options

T = TypeVar("T")


def _volume_axes(axes: Any, dimensions: int) -> list[int]:
    if axes is None:
        if not 1 <= dimensions <= 3:
            remedy = "; name up to 3 of them with axes=" if dimensions else ""
            raise ValueError(f"a volume has 1 to 3 axes, and the array has {dimensions}{remedy}")
        return list(range(dimensions))
    try:
        given = [operator.index(axis) for axis in (axes if np.iterable(axes) else [axes])]
    except TypeError:
        raise TypeError(f"axes must be integers, not {axes!r}") from None
    if not all(-dimensions <= axis < dimensions for axis in given):
        raise ValueError(f"axes={axes!r} is out of range for an array with {dimensions} axes")
    result = [axis % dimensions for axis in given]
    if not 1 <= len(result) <= 3 or result != sorted(set(result)):
        raise ValueError(f"axes must name 1 to 3 different axes in ascending order, not {axes!r}")
    return result


class Volume:
    """The axes of an array that are filtered. The one that is innermost in memory becomes x.

    Attributes:
        axes: Those axes in ascending order, which is the order of per-axis values.
        order: The same, as x, y and z.
        layout: `order`, and then the array's other axes from the inside out.
        places: Where x, y and z are among per-axis values.
    """

    __slots__ = ("axes", "layout", "order", "places", "shape", "spacing")

    def __init__(self, shape: Sequence[int], strides: Sequence[int], options: Options) -> None:
        if 0 in shape:
            raise ValueError(f"the array is empty: its shape is {tuple(shape)}")
        self.axes = _volume_axes(options.get("axes"), len(shape))
        self.shape = tuple([shape[axis] for axis in self.axes])

        # A stride means nothing on an axis of one voxel, or on one that is broadcast.
        ranks = [
            (abs(step) or math.inf) if n > 1 else math.inf
            for n, step in zip(shape, strides, strict=True)
        ]
        inside_out = sorted(range(len(shape) - 1, -1, -1), key=ranks.__getitem__)
        self.order = [axis for axis in inside_out if axis in self.axes]
        self.layout = self.order + [axis for axis in inside_out if axis not in self.axes]
        self.places = [self.axes.index(axis) for axis in self.order]

        spacing = options.get("spacing")
        self.spacing = [1.0] * 3 if spacing is None else self.per_axis(spacing, "spacing", 1.0)
        if spacing is not None and not all(0 < step < math.inf for step in self.spacing):
            raise ValueError(f"spacing must be positive and finite, not {spacing!r}")

    @property
    def grid(self) -> _engine.Grid:
        return _engine.Grid(self.xyz(self.shape, "shape", 1), self.spacing)

    def xyz(self, values: Sequence[T], name: str, missing: T) -> list[T]:
        """One value for each axis, in the engine's order. `missing` stands for axes not there."""
        if len(values) != len(self.axes):
            raise ValueError(f"{name} has {len(values)} values, for {len(self.axes)} axes")
        return [values[place] for place in self.places] + [missing] * (3 - len(values))

    def per_axis(self, values: Any, name: str, missing: float = 0.0) -> list[float]:
        """`xyz` of numbers. A single one stands for all axes."""
        given = _arguments.numbers(values, name)
        is_scalar = len(given) == 1 and not hasattr(values, "__len__")
        return self.xyz(given * len(self.axes) if is_scalar else given, name, missing)

    def kernel(self, values: Any) -> NDArray[np.float64]:
        kernel = _arguments.weights(values, "kernel", len(self.axes)).transpose(self.places[::-1])
        return np.ascontiguousarray(kernel).reshape((1,) * (3 - kernel.ndim) + kernel.shape)
