"""The second arrays that some steps fill, such as a bias field."""

from collections.abc import Sequence
from typing import Any

from . import _arguments, _engine
from ._copies import copy
from ._libraries import Library, is_writable
from ._options import DeviceOptions
from ._side_volumes import SideVolumes
from ._volume import Volume


class SideOutputs(SideVolumes):
    """For an input in memory. An array that the engine cannot write to is filled from a copy."""

    wanted_dtype: Any = None

    def __init__(self, library: Library, volume: Volume, input_shape: tuple[int, ...]) -> None:
        super().__init__(library, volume, volume.shape)
        self._input_shape = input_shape
        self._copies: list[tuple[Any, Any]] = []
        self._outputs: list[tuple[str, Any]] = []

    def output(self, array: Any, name: str) -> _engine.Output:
        library, layout = self._library, self.volume.layout
        shape = self.volume.result_shape(self._input_shape, self.draft)
        dtype = check_writable(library, array, shape, name)
        if "float" not in dtype:
            raise TypeError(f"{name} must hold real numbers, such as float32, not {dtype}")
        self.check_apart(array, name)
        self._outputs.append((name, array))
        if library.adopt(array) is array and library.export(array, name).lies_in(layout, True):
            library.will_overwrite(array)
        else:
            self._copies.append((library.empty(shape, dtype, layout), array))
            array = self._copies[-1][0]
        return _engine.Output(library.export(array, name), self.volume.order)

    def make_parts(self, names: Sequence[str]) -> list[_engine.Output]:
        library, volume = self._library, self.volume
        shape = volume.result_shape(self._input_shape, self.draft)
        dtype = "float64" if self.draft.dtype == "float64" else "float32"
        if self.wanted_dtype is not None:
            dtype = _arguments.voxel_type(self.wanted_dtype, "dtype")
        others = {name: library.empty(shape, dtype, volume.layout) for name in names[1:]}
        self.parts = {names[0]: None, **others}
        return [
            _engine.Output(library.export(x, "a result"), volume.order) for x in others.values()
        ]

    def check_apart(self, array: Any, name: str) -> None:
        """Of another array to be written. The engine cannot tell where it is given a copy."""
        library = self._library
        for other_name, other in self._outputs:
            a, b = (library.export(library.adopt(each), name) for each in (array, other))
            if array is other or a.overlaps(b):
                raise ValueError(f"{name} overlaps {other_name}, and both would be written")

    def finish(self, options: DeviceOptions) -> None:
        for made, array in self._copies:
            copy(self._library, made, array, options)


def check_writable(library: Library, array: Any, shape: tuple[int, ...], name: str) -> str:
    """Returns its type."""
    if not library.owns(array):
        raise TypeError(f"{name} must be an array of the input's library, on the same device")
    if tuple(array.shape) != shape:
        raise ValueError(f"{name} must have shape {shape}, not {tuple(array.shape)}")
    if not is_writable(array):
        raise ValueError(f"{name} is read-only")
    return _arguments.voxel_type(array.dtype, name)
