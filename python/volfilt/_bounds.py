"""The box round a mask on a GPU, which is found there, so that the mask need not cross the bus."""

from collections.abc import Sequence
from typing import Any

from . import _engine
from ._copies import readable
from ._libraries import library_of, with_room


def with_bounds(mask: Any, order: Sequence[int]) -> _engine.Image:
    """`order` has its axes that are x, y and z."""

    def within(corners: list[list[int]]) -> list[list[int]]:
        library = library_of(mask)
        with library.scope():
            voxels = readable(library, library.adopt(mask), order, "mask")
            return with_room(_engine.bounds_on_stream, voxels, order, corners, library.stream())

    return _engine.Image.with_bounds([*(mask.shape[axis] for axis in order), 1, 1][:3], within)
