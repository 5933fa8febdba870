"""The second arrays that some steps read: masks and displacement fields."""

from typing import Any

import numpy as np

from . import _engine
from ._libraries import NUMPY, Library, is_from, library_of, on_host
from ._volume import Volume


class SideVolumes:
    """Brings them to the input's device and into its order, with a copy only if need be."""

    def __init__(self, library: Library, volume: Volume, shape: tuple[int, ...]) -> None:
        self._library = library
        self._places = volume.places
        self._shape = shape

    def mask(self, mask: Any) -> _engine.Mask:
        values = self._range_of(mask, "mask")
        mask, exported = self._export(mask, "mask", self._shape)
        if values is not None and not values.has_nonzero:
            raise ValueError("the mask is empty: every voxel is 0 or NaN")
        if not exported.lies_in(self._places, False):
            exported = self._library.repacked(mask, exported, self._places)
        return _engine.Mask(exported, self._places)

    def field(self, field: Any) -> _engine.Field:
        values = self._range_of(field, "field")
        field, exported = self._export(field, "field", (len(self._shape), *self._shape))
        if values is not None and (values.has_nan or values.has_infinity):
            raise ValueError(f"the field holds {'NaN' if values.has_nan else 'infinity'}")
        axes = [place + 1 for place in self._places]
        interleaved = exported.lies_in([0, *axes], True)
        if not interleaved and not exported.lies_in([*axes, 0], True):
            exported = self._library.repacked(field, exported, [*axes, 0])
        return _engine.Field(exported, axes, not interleaved)

    def _range_of(self, array: Any, name: str) -> _engine.ValueRange | None:
        """None if finding out would wait for a GPU, or read an array that is to stay unread."""
        if library_of(array).gpu is not None or is_from("dask.array", "Array", array):
            return None
        return _engine.ValueRange(NUMPY.export(on_host(array).ravel("K"), name))

    def _export(self, array: Any, name: str, shape: tuple[int, ...]) -> tuple[Any, _engine.Array]:
        _check_shape(array, name, shape)
        array = self._library.adopt(array)
        return array, self._library.export(array, name)


class StandIns(SideVolumes):
    """Reads none that is not in memory yet, for a step that is planned but not yet run."""

    def _range_of(self, array: Any, name: str) -> _engine.ValueRange | None:
        in_memory = NUMPY.owns(array) or is_from("torch", "Tensor", array)
        return super()._range_of(array, name) if in_memory else None

    def _export(self, array: Any, name: str, shape: tuple[int, ...]) -> tuple[Any, _engine.Array]:
        _check_shape(array, name, shape)
        components = shape[: -len(self._shape)]
        voxel = np.zeros(components + (1,) * len(self._shape))
        return super()._export(voxel, name, voxel.shape)


def _check_shape(array: Any, name: str, shape: tuple[int, ...]) -> None:
    actual = tuple(array.shape if hasattr(array, "shape") else np.shape(array))
    if actual != shape:
        raise ValueError(f"{name} must have shape {shape}, not {actual}")
