"""The transforms of `resample`: matrices and displacement fields, along the array's axes."""

from typing import Any

import numpy as np

from . import _arguments, _engine
from ._pictures import Picture
from ._side_volumes import SideVolumes
from ._volume import Volume


def listed(value: Any) -> list[Any]:
    """One transform, or each of a list. A list of rows of numbers is one matrix."""
    is_list = isinstance(value, (list, tuple)) and not (value and _dimensions(value[0]) < 2)
    return list(value) if is_list else [value]


def is_field(transform: Any, volume: Volume) -> bool:
    if isinstance(transform, Picture):
        return True
    axes = len(volume.axes)
    return _dimensions(transform) == axes + 1 and np.shape(transform) not in _matrix_shapes(axes)


def for_engine(value: Any, name: str, sides: SideVolumes) -> list[object]:
    return [
        sides.field(each) if is_field(each, sides.volume) else _affine(each, name, sides.volume)
        for each in listed(value)
    ]


def _dimensions(value: Any) -> int:
    return int(value.ndim if hasattr(value, "ndim") else np.ndim(value))


def _matrix_shapes(axes: int) -> list[tuple[int, int]]:
    return [(axes, axes), (axes, axes + 1), (axes + 1, axes + 1)]


def _affine(value: Any, name: str, volume: Volume) -> _engine.Affine:
    axes = len(volume.axes)
    if _dimensions(value) == 0:
        raise TypeError(
            f"{name} must be a matrix or a field, not {type(value).__name__}; only "
            "the command line takes a transform's file"
        )
    if np.shape(value) not in _matrix_shapes(axes):
        shapes = " or ".join(map(str, _matrix_shapes(axes)))
        raise ValueError(
            f"{name} must be a matrix of shape {shapes}, or a field with {axes + 1} axes, but has "
            f"shape {tuple(np.shape(value))}"
        )
    given = _arguments.weights(value, name, 2)
    if len(given) > axes and not np.allclose(given[axes], np.eye(axes + 1)[axes], 0, 1e-9):
        raise ValueError(f"the last row of {name} must be 0, ..., 0, 1, not {given[axes].tolist()}")
    rows, shift = np.eye(3), np.zeros(3)
    rows[:axes, :axes] = given[np.ix_(volume.places, volume.places)]
    if given.shape[1] > axes:
        shift[:axes] = given[volume.places, axes]
    return _engine.Affine(rows.tolist(), shift.tolist())
