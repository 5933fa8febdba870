"""Runs steps on a Dask array: each chunk is filtered with a halo from its neighbours."""

import copy
import dataclasses
import itertools
import math
import sys
from collections.abc import Callable, Sequence
from typing import Any

import dask.array as da
import numpy as np

from . import _arguments, _engine, _transforms
from ._engine import Form
from ._in_memory import Work
from ._libraries import NUMPY, Library, NumPy, is_from, library_of, on_host
from ._options import Options, host_settings, result_type
from ._side_volumes import SideVolumes, StandIns
from ._step import Step, draft_of, is_number, parameters_of
from ._volume import Volume, volume_of
from ._warnings import warn
from ._windows import Windows
from .steps import Diffusion, GradientMagnitude


@dataclasses.dataclass
class _ComesWithTheChunk:
    """Stands in a step for a side volume. Without a shape, it has that of the chunk's window."""

    shape: tuple[int, ...] | None
    ndim: int = 1  # So that it is not taken for a number.


def run(array: da.Array, steps: Sequence[Step], options: Options) -> Any:
    if options.get("out") is not None:
        raise TypeError("a Dask array takes no out; store the result, as with to_zarr")
    if not all(isinstance(length, int) for length in array.shape):
        raise ValueError("the chunks' sizes are unknown; call compute_chunk_sizes() first")
    device, _, _ = host_settings(options)
    if device is not None:
        _engine.check_device(device)  # Only its name: the workers' GPUs may not be ours.

    # Every chunk is filtered in C order, so all round alike however they lie in memory.
    volume = volume_of(array.shape, tuple(range(array.ndim, 0, -1)), options)
    source = _arguments.voxel_type(array.dtype, "the array's dtype")
    draft = draft_of(steps, volume, source, StandIns(NUMPY, volume, volume.shape))
    for line in draft.warnings:
        warn(line)
    dtype = result_type(source, draft, options.get("dtype"))
    # Selecting frames can leave chunks that hold nothing.
    result = array.rechunk(tuple(tuple(filter(None, sizes)) for sizes in array.chunks))
    result = _apply(result, steps, volume, dtype, options)
    return result if any(r.changes_grid for r in draft.reaches) else result.rechunk(array.chunks)


def _apply(
    array: da.Array, steps: Sequence[Step], volume: Volume, dtype: str, options: Options
) -> Any:
    source = _arguments.voxel_type(array.dtype, "the array's dtype")
    between = _engine.arithmetic_dtype(*(t.replace("bool", "uint8") for t in (source, dtype)))
    draft = draft_of(steps, volume, source, StandIns(NUMPY, volume, volume.shape))
    local = between if any(_cut_axes(reach, volume, array) for reach in draft.reaches) else None
    if local:
        draft = draft.local(local)

    planned = list(zip(steps, draft.reaches, strict=True))
    regrids = False
    for i, (step, reach) in enumerate(planned):
        cut = _cut_axes(reach, volume, array)
        if cut and isinstance(step, Diffusion) and not regrids:
            before = _apply(array, steps[:i], volume, between, options) if i else array
            diffused = _diffuse(before, step, volume, between, options)
            after = steps[i + 1 :]
            if not after and between == dtype:
                return diffused
            return _apply(diffused, after, volume, dtype, options)
        if cut:
            raise ValueError(_why_not_cut(step, reach, cut))
        regrids |= reach.changes_grid
    if regrids:
        return _regrid_chunks(array, steps, volume, draft, dtype, options, local)

    # A chunk's halo either goes on at the opposite face or stops, so each kind has its own stage.
    stages = [list(stage) for _, stage in itertools.groupby(planned, lambda pair: pair[1].wraps)]
    for stage in stages[:-1]:
        array = _filter_chunks(array, stage, volume, between, options)
    return _filter_chunks(array, stages[-1] if stages else [], volume, dtype, options)


def _cut_axes(reach: _engine.Reach, volume: Volume, array: da.Array) -> list[int]:
    """Those that a step needs whole, and that are in several chunks."""
    pairs = zip(volume.order, reach.whole, strict=False)
    return sorted(axis for axis, whole in pairs if whole and array.numblocks[axis] > 1)


def _why_not_cut(step: Step, reach: _engine.Reach, cut: list[int]) -> str:
    remedy = f"If that fits in a worker's memory, use array.rechunk({dict.fromkeys(cut, -1)})"
    if isinstance(step, Diffusion):
        remedy = "After a change of grid, run it in a call of its own, or give it typical_gradient"
    return (
        f"{type(step).__name__} needs the whole volume along axes {cut}, because "
        f"{reach.why_whole}. {remedy}"
    )


def _diffuse(array: da.Array, step: Diffusion, volume: Volume, dtype: str, options: Options) -> Any:
    """Each iteration waits for a reduction over the chunks of the one before it."""
    chunks = array.chunks
    # Each frame has a gradient of its own.
    array = array.rechunk({axis: 1 for axis in range(array.ndim) if axis not in volume.axes})
    halo = {axis: 1 for axis in volume.axes if array.numblocks[axis] > 1}
    begins = {axis: [min(i, 1) for i in range(array.numblocks[axis])] for axis in volume.axes}
    once = dataclasses.replace(step, iterations=1)
    measure = _ChunkGradient([GradientMagnitude()], volume, array.chunks, begins, dtype, options)
    iterate = _ChunkDiffusion([copy.deepcopy(once)], volume, array.chunks, begins, dtype, options)
    for _ in range(_arguments.count(step.iterations, "iterations")):
        windows = da.overlap.overlap(array, halo, "none")
        sums = da.map_blocks(
            measure.sum_of_squares,
            windows,
            chunks=tuple((1,) * count for count in array.numblocks),
            meta=np.empty((0,) * array.ndim),
        )
        array = iterate.applied_to(windows, [sums.sum(tuple(volume.axes), keepdims=True)])
    return array.rechunk(chunks)


def _filter_chunks(
    array: da.Array,
    stage: Sequence[tuple[Step, _engine.Reach]],
    volume: Volume,
    dtype: str,
    options: Options,
) -> Any:
    wraps = any(reach.wraps for _, reach in stage)
    halo = {axis: sum(r.halo[i] for _, r in stage) for i, axis in enumerate(volume.order)}
    chunks = {
        axis: da.overlap.ensure_minimum_chunksize(min(depth, array.shape[axis]), array.chunks[axis])
        for axis, depth in halo.items()
    }
    # The engine applies the boundary rule along an axis that is in one piece.
    halo = {axis: depth if len(chunks[axis]) > 1 else 0 for axis, depth in halo.items()}

    def with_halo(part: da.Array) -> Any:
        return da.overlap.overlap(part.rechunk(chunks), halo, "periodic" if wraps else "none")

    sides: list[Any] = []

    def send_along(side: Any, form: Form) -> _ComesWithTheChunk:
        if form == Form.FIELD:
            return _send_whole(side, sides)
        frames = [axis for axis in range(array.ndim) if axis not in halo]
        sides.append(with_halo(_with_axes(_as_dask(side), frames)))
        return _ComesWithTheChunk(None)

    steps = [_for_workers(step, volume, send_along) for step, _ in stage]
    array = array.rechunk(chunks)
    begins = {
        axis: [depth if wraps or i else 0 for i in range(array.numblocks[axis])]
        for axis, depth in halo.items()
    }
    task = _ChunkFilter(steps, volume, array.chunks, begins, dtype, options)
    return task.applied_to(with_halo(array), sides)


def _regrid_chunks(
    array: da.Array,
    steps: Sequence[Step],
    volume: Volume,
    draft: _engine.Draft,
    dtype: str,
    options: Options,
    local: str | None,
) -> Any:
    """Each task plans for the whole volume, and makes one region of the result."""
    sides: list[Any] = []
    steps = [_for_workers(step, volume, lambda side, _: _send_whole(side, sides)) for step in steps]
    windows = Windows.plan(array, volume, draft)
    chunks = tuple(windows.sizes.get(axis, sizes) for axis, sizes in enumerate(array.chunks))
    task = _ChunkFilter(
        steps, volume, chunks, windows.begins, dtype, options, windows.sources, local
    )
    return task.applied_to(windows.cut(array), sides)


def _send_whole(side: Any, sides: list[Any]) -> _ComesWithTheChunk:
    side = _as_dask(side)
    sides.append(_flat(side))  # One chunk is broadcast to every task.
    return _ComesWithTheChunk(side.shape, side.ndim)


def _for_workers(step: Step, volume: Volume, send_along: Callable[[Any, Form], object]) -> Step:
    """A copy, since the caller may change the step before it runs."""
    step = copy.copy(step)
    for parameter in parameters_of(step):
        value, form = getattr(step, parameter.keyword), parameter.form
        if value is None or is_number(value):
            continue
        if form in (Form.MASK, Form.OPERAND, Form.FIELD):
            setattr(step, parameter.keyword, send_along(value, form))
        elif form == Form.MASK_TO_READ:
            setattr(step, parameter.keyword, on_host(value))
        elif form == Form.GRID:
            setattr(step, parameter.keyword, _ComesWithTheChunk(tuple(value.shape)))
        elif form == Form.TRANSFORMS:
            sent = [
                send_along(each, Form.FIELD)
                if _transforms.is_field(each, volume)
                else on_host(each)
                for each in _transforms.listed(value)
            ]
            setattr(step, parameter.keyword, sent)
    return copy.deepcopy(step)


def _as_dask(side: Any) -> Any:
    if NUMPY.owns(side) or is_from("torch", "Tensor", side):
        side = on_host(side).copy()  # Older versions of Dask would see later changes to it.
    return da.asarray(side)


# With query planning on, Dask has neither `expand_dims` nor `ravel`.
def _with_axes(side: Any, axes: Sequence[int]) -> Any:
    if not axes:
        return side
    meta = np.expand_dims(side._meta, tuple(axes))
    return side.map_blocks(np.expand_dims, tuple(axes), new_axis=axes, meta=meta)


def _flat(side: Any) -> Any:
    return side.rechunk(-1).map_blocks(
        np.ravel, drop_axis=range(1, side.ndim), chunks=((side.size,),), meta=side._meta.ravel()
    )


@dataclasses.dataclass
class _ChunkFilter:
    """What a worker needs to filter any chunk of one stage."""

    steps: list[Step]
    volume: Volume
    chunks: tuple[tuple[int, ...], ...]
    begins: dict[int, list[int]]  # Where each chunk starts in the result of its steps.
    dtype: str
    options: Options
    sources: dict[int, list[slice]] | None = None  # Without them, a window is a volume of its own.
    local: str | None = None  # The arithmetic's type, if the sources are for the steps' local form.

    def applied_to(self, windows: Any, sides: Sequence[Any]) -> Any:
        meta = windows._meta.astype(self.dtype)
        return da.map_blocks(self.volfilt, windows, *sides, chunks=self.chunks, meta=meta)

    def volfilt(self, window: Any, *sides: Any, block_id: tuple[int, ...]) -> Any:
        """Dask names the tasks after it."""
        volume = self.volume
        library = library_of(window)
        if library is NUMPY:
            library = NumPy(pooled=False)  # A worker that spills a chunk must get its memory back.
        shape = [sizes[i] for sizes, i in zip(self.chunks, block_id, strict=True)]
        begin = [self.begins[axis][block_id[axis]] for axis in volume.axes]
        whole, origin = tuple(window.shape[axis] for axis in volume.axes), [0] * len(begin)
        if self.sources is not None:
            whole = volume.shape
            origin = [self.sources[axis][block_id[axis]].start for axis in volume.axes]

        with library.scope():
            window = library.as_numbers(library.adopt(window))
            source = library.export(window, "the array")
            arrived = _ChunkSides(library, volume, whole, sides)
            draft = draft_of(self.steps, volume, source.dtype, arrived)
            if self.local:
                draft = draft.local(self.local)
            work = Work(
                library,
                window,
                source,
                volume,
                draft,
                self.options,
                volume.xyz(origin, "origin", 0),
            )
            return work.into_new(shape, self.dtype, volume.xyz(begin, "begin", 0))


class _ChunkGradient(_ChunkFilter):
    """Its step is the gradient's magnitude."""

    def sum_of_squares(self, window: Any, block_id: tuple[int, ...]) -> Any:
        lengths = self.volfilt(window, block_id=block_id)
        longest = float(lengths.max())
        total = longest
        if 0 < longest < math.inf:
            # In units of the longest, the squares fit the chunk's own type.
            lengths /= longest
            lengths *= lengths
            rows = lengths.sum(self.volume.order[0])
            total = float(rows.sum(dtype=np.float64)) * longest * longest
        return np.full((1,) * window.ndim, total)


class _ChunkDiffusion(_ChunkFilter):
    """Its step is one iteration, and its side the sum of the volume's squared gradient."""

    def volfilt(self, window: Any, *sides: Any, block_id: tuple[int, ...]) -> Any:
        typical = math.sqrt(sides[0].item() / math.prod(self.volume.shape))
        step = copy.copy(self.steps[0])
        assert isinstance(step, Diffusion)
        step.typical_gradient = min(typical, sys.float_info.max) if typical > 0 else 0
        task = dataclasses.replace(self, steps=[step])
        result = _ChunkFilter.volfilt(task, window, block_id=block_id)
        if math.isnan(typical):
            result[...] = math.nan  # As in a volume that is not cut.
        return result


class _ChunkSides(SideVolumes):
    """Hands out the side volumes that came with a chunk, in the order of their steps."""

    def __init__(
        self, library: Library, volume: Volume, shape: tuple[int, ...], sides: Sequence[Any]
    ) -> None:
        super().__init__(library, volume, shape)
        self._sides = iter(sides)

    def image(self, array: Any, name: str) -> _engine.Image:
        # It is not checked again: a chunk's part of a mask may well be empty.
        side = next(self._sides).reshape(array.shape or self.shape)
        return self._image(self._library, side, name, False)

    def field(self, field: Any) -> _engine.Field:
        return super().field(next(self._sides).reshape(field.shape))
