"""The second arrays that some steps read: masks, operands and displacement fields."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from . import _engine
from ._bounds import with_bounds
from ._copies import readable, repacked
from ._libraries import NUMPY, Library, is_from, library_of, on_host
from ._pictures import refuse_image
from ._volume import Volume

BESIDE_AN_ARRAY = "the input is an array, so no image can be placed on it"


class SideVolumes:
    """Brings them to the input's device and into its order, with a copy only if need be.

    Each has the shape of the input's volume, or else that which the steps so far give.
    """

    draft: _engine.Draft
    regrids = False
    parts: Mapping[str, Any] = {}  # Of a step with several results. The first is the run's own.

    def __init__(self, library: Library, volume: Volume, shape: tuple[int, ...]) -> None:
        self.volume = volume
        self.shape = shape
        self._library = library

    def given(self, value: Any) -> Any:
        """A parameter's value, as the other methods take it."""
        refuse_image(value, BESIDE_AN_ARRAY)
        return value

    def kernel(self, values: Any) -> _engine.Kernel:
        return _engine.Kernel(self.volume.kernel(values))

    def image(self, array: Any, name: str) -> _engine.Image:
        if self._library.gpu is not None and name == "mask" and library_of(array).gpu is None:
            _check_not_empty(array)
        return self._image(self._library, array, name)

    def image_to_read(self, array: Any, name: str) -> _engine.Image:
        if library_of(array).gpu is None:
            return self._image(NUMPY, on_host(array), name)
        self._check_shape(array, name)
        return with_bounds(array, self.volume.places)

    def output(self, array: Any, name: str) -> _engine.Output:
        raise TypeError(f"a Dask array takes no {name}; divide the input by the result instead")

    def make_parts(self, names: Sequence[str]) -> list[_engine.Output]:
        """Returns those after the first."""
        raise TypeError("a Dask array gives one result at a time; ask for each band by itself")

    def grid(self, like: Any, name: str) -> _engine.Grid:
        """An array has no place of its own, so only its shape counts."""
        if not hasattr(like, "shape"):
            raise TypeError(f"{name} must be an array, not {type(like).__name__}")
        shape = tuple(like.shape)
        if len(shape) == len(self.volume.layout):
            shape = tuple(shape[axis] for axis in self.volume.axes)
        if len(shape) != len(self.shape):
            raise ValueError(f"{name} has {len(shape)} axes, and the volume has {len(self.shape)}")
        return _engine.Grid(self.volume.xyz(shape, name, 1))

    def field(self, field: Any) -> _engine.Field:
        field = field if library_of(field).gpu is not None else on_host(field)
        self._check_field_shape(field)
        return self.any_field(field)

    def any_field(self, field: Any) -> _engine.Field:
        longest = None
        if library_of(field).gpu is None:
            longest = _engine.longest_component(NUMPY.export(field.ravel("K"), "field"))
        field = self._library.widened(self._library.adopt(field))
        exported = self._library.export(field, "field")
        places = self.volume.places
        axes = [place + 1 for place in places]
        interleaved = exported.lies_in([0, *axes], True)
        if not interleaved and not exported.lies_in([*axes, 0], True):
            exported = repacked(self._library, field, [*axes, 0])
        components = [*places, *range(len(places), 3)]
        return _engine.Field(exported, axes, not interleaved, components, longest)

    def _image(self, library: Library, array: Any, name: str, checks: bool = True) -> _engine.Image:
        array = library.adopt(array)
        self._check_shape(array, name)
        return self.any_image(library, array, self.volume.places, name, checks)

    @staticmethod
    def any_image(
        library: Library, array: Any, order: Sequence[int], name: str, checks: bool = True
    ) -> _engine.Image:
        if name != "mask":
            array = library.as_numbers(array)
        return _engine.Image(
            readable(library, array, order, name), order, checks and library.gpu is None
        )

    def _check_field_shape(self, field: Any) -> None:
        """It may lie on a grid that the step makes, and then the engine checks its size."""
        axes = len(self.shape)
        if not (self.regrids and field.ndim == axes + 1 and field.shape[0] == axes):
            self._check_shape(field, "field", (axes,))

    def _check_shape(self, array: Any, name: str, components: tuple[int, ...] = ()) -> None:
        given = tuple(array.shape)
        if given == components + self.shape:
            return
        shapes = dict.fromkeys(
            components + each for each in (self.shape, self.volume.shape_of(self.draft))
        )
        if given not in shapes:
            raise ValueError(f"{name} must have shape {' or '.join(map(str, shapes))}, not {given}")


class StandIns(SideVolumes):
    """Reads only those in the host's memory, for steps that are planned but not yet run."""

    def image(self, array: Any, name: str) -> _engine.Image:
        if _is_at_hand(array):
            return super().image(array, name)
        self._check_shape(array, name)
        return _engine.Image.stand_in(self.volume.xyz(array.shape, name, 1))

    def field(self, field: Any) -> _engine.Field:
        if _is_at_hand(field):
            return super().field(field)
        self._check_field_shape(field)
        return _engine.Field.stand_in(self.volume.xyz(field.shape[1:], "field", 1))


def _is_at_hand(array: Any) -> bool:
    in_memory = (
        NUMPY.owns(array) or is_from("torch", "Tensor", array) or not hasattr(array, "shape")
    )
    return in_memory and library_of(array).gpu is None


def _check_not_empty(mask: Any) -> None:
    """For a mask that the engine will see only on a GPU, where it does not look."""
    values = on_host(mask)
    if not (np.any(values) and (values.dtype.kind != "f" or np.any(np.abs(values) > 0))):
        raise ValueError("the mask is empty: every voxel is 0 or NaN")
