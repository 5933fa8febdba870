"""Cuts a Dask array into the windows that the chunks of a result on another grid read."""

import dataclasses
import itertools
import math
from typing import Any

import dask.array as da

from . import _engine
from ._volume import Volume


@dataclasses.dataclass
class Windows:
    """Each attribute has an entry for every chunk, along each axis of the volume."""

    sizes: dict[int, tuple[int, ...]]  # Of the result.
    begins: dict[int, list[int]]
    sources: dict[int, list[slice]]

    @classmethod
    def plan(cls, array: da.Array, volume: Volume, draft: _engine.Draft) -> "Windows":
        windows = cls({}, {}, {})
        for i, axis in enumerate(volume.order):
            sizes = windows.sizes[axis] = _chunks(array.chunks[axis], draft.size[i])
            windows.begins[axis] = [0, *itertools.accumulate(sizes[:-1])]
            windows.sources[axis] = []
            for start, length in zip(windows.begins[axis], sizes, strict=True):
                begin, size = [0, 0, 0], draft.size
                begin[i], size[i] = start, length
                first, end = draft.source_of(begin, size)
                windows.sources[axis].append(slice(first[i], end[i]))
        return windows

    def cut(self, array: da.Array) -> Any:
        """An array with a window in each chunk."""
        for axis, sources in self.sources.items():
            parts = [array[(slice(None),) * axis + (each,)].rechunk({axis: -1}) for each in sources]
            array = da.concatenate(parts, axis)
        return array


def _chunks(old: tuple[int, ...], length: int) -> tuple[int, ...]:
    """Neither a chunk of the result nor its window is much larger than one of the input."""
    count = len(old) if len(old) == 1 else max(len(old), math.ceil(length / max(old)))
    edges = [length * i // count for i in range(count + 1)]
    return tuple(end - start for start, end in itertools.pairwise(edges) if end > start)
