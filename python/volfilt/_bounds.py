"""The box round a mask on a GPU, which is found there, so that the mask need not cross the bus."""

from collections.abc import Sequence
from typing import Any

from . import _engine
from ._copies import readable
from ._libraries import library_of, with_room


def _reordered(corner: list[int], old: Sequence[int], new: Sequence[int]) -> list[int]:
    return [corner[old.index(axis)] for axis in new] + corner[len(new) :]


def with_bounds(mask: Any, order: Sequence[int]) -> _engine.Image:
    """`order` has its axes that are x, y and z."""

    def within(corners: list[list[int]]) -> list[list[int]]:
        library = library_of(mask)
        with library.scope():
            array = library.adopt(mask.detach() if hasattr(mask, "detach") else mask)
            # In its own order it needs no copy.
            own = sorted(order, key=library.export(array, "mask").strides.__getitem__)
            found = with_room(
                _engine.bounds_on_stream,
                readable(library, array, own, "mask"),
                own,
                [_reordered(corner, order, own) for corner in corners],
                library.stream(),
            )
        return [_reordered(corner, own, order) for corner in found]

    return _engine.Image.with_bounds([*(mask.shape[axis] for axis in order), 1, 1][:3], within)
