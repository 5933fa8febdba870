"""The second arrays that some steps read: masks and displacement fields."""

from typing import Any

import numpy as np

from . import _engine
from ._libraries import Library
from ._volume import Volume


class SideVolumes:
    """Brings them to the input's device and into its order, with a copy only if need be."""

    def __init__(self, library: Library, volume: Volume, shape: tuple[int, ...]) -> None:
        self._library = library
        self._places = volume.places
        self._shape = shape

    def mask(self, mask: Any) -> _engine.Mask:
        mask, exported = self._export(mask, "mask", self._shape)
        if not exported.lies_in(self._places, False):
            exported = self._library.repacked(mask, exported, self._places)
        return _engine.Mask(exported, self._places)

    def field(self, field: Any) -> _engine.Field:
        field, exported = self._export(field, "field", (len(self._shape), *self._shape))
        axes = [place + 1 for place in self._places]
        interleaved = exported.lies_in([0, *axes], True)
        if not interleaved and not exported.lies_in([*axes, 0], True):
            exported = self._library.repacked(field, exported, [*axes, 0])
        return _engine.Field(exported, axes, not interleaved)

    def _export(self, array: Any, name: str, shape: tuple[int, ...]) -> tuple[Any, _engine.Array]:
        _check_shape(array, name, shape)
        array = self._library.adopt(array)
        return array, self._library.export(array, name)


class StandIns(SideVolumes):
    """Checks their shapes and reads none of them, for a step that is planned but not yet run."""

    def _export(self, array: Any, name: str, shape: tuple[int, ...]) -> tuple[Any, _engine.Array]:
        _check_shape(array, name, shape)
        components = shape[: -len(self._shape)]
        voxel = np.zeros(components + (1,) * len(self._shape))
        return super()._export(voxel, name, voxel.shape)


def _check_shape(array: Any, name: str, shape: tuple[int, ...]) -> None:
    if tuple(np.shape(array)) != shape:
        raise ValueError(f"{name} must have shape {shape}, not {tuple(np.shape(array))}")
