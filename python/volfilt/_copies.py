"""Writes into arrays that lie in any order. Array libraries are slow at a transposition."""

import itertools
import math
from collections.abc import Sequence
from typing import Any

from . import _engine
from ._libraries import Library, with_room
from ._options import DeviceOptions, host_settings

# A shorter side would leave most of the engine's tiles empty, and no axis may be longer.
_SIDES = range(12, 10**9)


def direct_target(
    library: Library, out: Any, order: Sequence[int], source: _engine.Array
) -> _engine.Array | None:
    """`out` for the engine, if it can write straight into it while it reads `source`."""
    if library.adopt(out) is not out:
        return None
    target = library.export(out, "out")
    if not target.lies_in(order, False) or target.overlaps(source):
        return None
    library.will_overwrite(out)
    return target


def assign(library: Library, array: Any, to: Any) -> None:
    """`to[...] = array`. `to` may be an earlier result, which a GPU is still reading."""
    if library.gpu is None:
        first_voxel = to[(slice(1),) * to.ndim]
        library.export(library.adopt(first_voxel), "out").await_transfers()
    to[...] = array


def copy(library: Library, array: Any, to: Any, options: DeviceOptions) -> None:
    """`assign`, for two of one shape and type that do not overlap."""
    job = None
    if library.adopt(to) is to:
        job = _transposition(library.export(array, "the array"), library.export(to, "out"))
    if job is None:
        assign(library, array, to)
        return
    library.will_overwrite(to)
    if (stream := library.stream()) is not None:
        with_room(job.enqueue, stream, False)
    else:
        job.run("cpu", host_settings(options)[1], 0)


def repacked(
    library: Library, array: Any, order: Sequence[int], options: DeviceOptions | None = None
) -> _engine.Array:
    """A packed copy whose axes lie in `order`, innermost first."""
    result = library.empty(array.shape, library.export(array, "the array").dtype, order)
    copy(library, array, result, options or {})
    return library.export(result, "the array")


def readable(library: Library, array: Any, order: Sequence[int], name: str) -> _engine.Array:
    """The array, or a copy if its axes do not lie in `order`."""
    exported = library.export(array, name)
    return exported if exported.lies_in(order, False) else repacked(library, array, order)


def _inside_out(array: _engine.Array) -> list[int]:
    axes = [axis for axis, length in enumerate(array.shape) if length > 1]
    return sorted(axes, key=array.strides.__getitem__)


def _transposition(source: _engine.Array, target: _engine.Array) -> _engine.Job | None:
    """Where both are packed, and their axes fall into up to three groups that stay together."""
    before, after = _inside_out(source), _inside_out(target)
    if before == after or not (source.lies_in(before, True) and target.lies_in(after, True)):
        return None
    groups = [[before[0]]]
    for inner, axis in itertools.pairwise(before):
        if after.index(axis) != after.index(inner) + 1:
            groups.append([])
        groups[-1].append(axis)
    if len(groups) > 3:
        return None
    sizes = [math.prod(source.shape[axis] for axis in group) for group in groups]
    order = sorted(range(len(groups)), key=lambda i: after.index(groups[i][0]))
    if sizes[0] not in _SIDES or sizes[order[0]] not in _SIDES or max(sizes) not in _SIDES:
        return None
    return _engine.Job.transpose(source, target, [*sizes, 1][:3], [*order, 2][:3])
