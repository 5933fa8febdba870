"""Runs steps on an array that is in memory, the host's or a GPU's."""

import logging
from collections.abc import Sequence
from typing import Any

from . import _arguments, _engine
from ._copies import copy, direct_target, repacked
from ._libraries import Library, library_of, with_room
from ._options import DeviceOptions, Options, check_for_gpu, host_settings, result_type
from ._side_outputs import SideOutputs, check_writable
from ._step import Step, draft_of
from ._volume import Volume, volume_of
from ._warnings import warn

_log = logging.getLogger("volfilt")


def run(array: Any, steps: Sequence[Step], options: Options) -> Any:
    library = library_of(array)
    with library.scope():
        array = library.adopt(array)
        source = library.export(array, "the array")
        volume = volume_of(source.shape, source.strides, options)
        sides = SideOutputs(library, volume, source.shape)
        return run_with(sides, library, array, source, steps, options)


def run_with(
    sides: SideOutputs,
    library: Library,
    array: Any,
    source: _engine.Array,
    steps: Sequence[Step],
    options: Options,
) -> Any:
    volume, sides.wanted_dtype = sides.volume, options.get("dtype")
    draft = draft_of(steps, volume, source.dtype, sides)
    for line in draft.warnings:
        warn(line)
    shape = volume.result_shape(source.shape, draft)
    out, wanted = options.get("out"), options.get("dtype")
    if out is not None and sides.parts:
        raise TypeError("out holds one result, and this call gives several")
    if out is not None:
        wanted = _check_out(library, out, shape, wanted)
        sides.check_apart(out, "out")
    dtype = result_type(source.dtype, draft, wanted)
    if source.dtype == "bool" and not (dtype == "bool" and draft.keeps_type):
        array = library.as_numbers(array)
        source = library.export(array, "the array")

    if volume.axes != volume.innermost and draft.is_pointwise:
        # Any axes give the same result, and these need no transposition.
        volume = volume_of(source.shape, source.strides, {"axes": volume.innermost})
        draft = draft.resized(volume.xyz(volume.shape, "shape", 1))
    work = Work(library, array, source, volume, draft, options)
    if out is None:
        out = work.into_new(shape, dtype)
    elif not work.try_into(out):
        copy(library, work.into_new(shape, dtype), out, options)
    sides.finish(options)
    return {**sides.parts, next(iter(sides.parts)): out} if sides.parts else out


def _check_out(library: Library, out: Any, shape: tuple[int, ...], dtype: Any) -> str:
    """Returns its type."""
    held = check_writable(library, out, shape, "out")
    if dtype is not None and _arguments.voxel_type(dtype, "dtype") != held:
        raise ValueError(f"out holds {held}, which is not the dtype asked for")
    return held


class Work:
    """Steps and an input that the engine can read, waiting for an output."""

    def __init__(
        self,
        library: Library,
        array: Any,
        source: _engine.Array,
        volume: Volume,
        draft: _engine.Draft,
        options: Options,
        origin: Sequence[int] = (0, 0, 0),
    ) -> None:
        """The input may be a part of the draft's, which starts at `origin` along x, y and z."""
        readable = source.lies_in(volume.order, False)
        self._source = source if readable else repacked(library, array, volume.layout, options)
        self._library = library
        self._volume = volume
        self._draft = draft
        self._options = options
        self._origin = origin

    def into_new(self, shape: Sequence[int], dtype: str, begin: Sequence[int] = (0, 0, 0)) -> Any:
        """Makes the part of the result that starts at `begin`, which is along x, y and z."""
        result = self._library.empty(shape, dtype, self._volume.layout)
        self._execute(self._library.export(result, "the result"), begin)
        return result

    def try_into(self, out: Any) -> bool:
        """Does nothing unless the engine can write straight into `out`."""
        target = direct_target(self._library, out, self._volume.layout, self._source)
        if target is not None:
            self._execute(target, (0, 0, 0))
        return target is not None

    def _execute(self, target: _engine.Array, begin: Sequence[int]) -> None:
        job = _engine.Job(
            self._draft, self._source, target, self._volume.order, begin, self._origin
        )
        execute(job, self._library, self._options, measures=self._draft.measures)


def execute(job: _engine.Job, library: Library, options: DeviceOptions, *, measures: bool) -> None:
    stream = library.stream()
    if stream is not None:
        check_for_gpu(options, library.gpu)
        for line in with_room(job.enqueue, stream, measures and not library.is_capturing()):
            warn(f"the array: {line}")
        return

    report = with_room(job.run, *host_settings(options))
    if _log.isEnabledFor(logging.DEBUG):  # A batch can have thousands of measurements.
        done = "; ".join(report.operations + report.measurements)
        _log.debug("ran on %s: %s", report.device, done)
    if report.fallback:
        warn(f"used the CPU, because {report.fallback}")
    for line in job.warnings_about(report):
        warn(f"the array: {line}")
    if report.saturated_voxels:
        warn(f"{report.saturated_voxels} voxels did not fit the result's type, and saturated")
