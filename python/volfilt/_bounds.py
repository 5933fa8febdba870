"""The box round a mask on a GPU, which is found there, so that the mask need not cross the bus."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _engine
from ._libraries import library_of, on_host


def with_bounds(mask: Any, order: Sequence[int]) -> _engine.Image:
    """`order` has its axes that are x, y and z."""

    def within(begin: list[int], end: list[int]) -> tuple[list[int], list[int]]:
        with library_of(mask).scope():
            part = mask[
                tuple(slice(begin[order.index(a)], end[order.index(a)]) for a in range(mask.ndim))
            ]
            inside = (part != 0) & (part == part)
            for i, axis in enumerate(order):
                line = inside
                for other in sorted(set(order) - {axis}, key=order.index, reverse=True):
                    line = line.any(other, keepdims=True)
                found = np.flatnonzero(on_host(line))
                if found.size == 0:
                    return begin, begin
                begin[i], end[i] = begin[i] + int(found[0]), begin[i] + int(found[-1]) + 1
        return begin, end

    return _engine.Image.with_bounds([*(mask.shape[axis] for axis in order), 1, 1][:3], within)
