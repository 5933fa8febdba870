"""The morphology of masks, and their components."""

import math
import operator
from typing import Any, NamedTuple

import numpy as np

from .._engine import ndimage as kernels
from .._libraries import library_of, on_host
from ._arrays import Output, empty, is_array, mask_of
from ._chain import Chain
from ._dispatch import FEW_IF_QUICK, Unsupported, drop_in, require, valid
from ._peers import generate_binary_structure
from ._windows import Offsets, axes_of, axes_reached, offsets_of, window_of

_MOST_ITERATIONS_AT_ONCE = 32  # Their reach is copied round a volume, or round a slab.


class Touching(NamedTuple):
    """Voxels touch if they differ by one along up to `most` of the `axes`."""

    axes: list[int]
    most: int


def _touching(offsets: Offsets) -> Touching | None:
    axes, steps = axes_reached(offsets), abs(offsets)
    most = max(int(steps.sum(axis=1).max()), 1)
    neighbours = sum(math.comb(len(axes), count) * 2**count for count in range(1, most + 1))
    is_whole = steps.max() <= 1 and np.count_nonzero(steps.any(axis=1)) == neighbours
    return Touching(axes, most) if is_whole else None


def _chain_along(mask: Any, touching: Touching) -> tuple[Chain, list[bool]]:
    chain = Chain(mask, touching.axes)
    return chain, chain.xyz([axis in touching.axes for axis in range(mask.ndim)], False)


def _numbered(mask: Any, touching: Touching, output: Output) -> Any:
    require(mask.ndim <= 3, "the array has more than three axes")
    chain, along = _chain_along(mask, touching)
    kernels.number_components(chain.draft, touching.most, along)
    return chain.run(output)


def _offsets(mask: Any, structure: Any, origin: Any, axes: Any) -> Offsets:
    along = axes_of(axes, mask.ndim)
    cells = generate_binary_structure(len(along), 1) if structure is None else structure
    return offsets_of(window_of(cells, bool, along), origin, along, mask.ndim)


def _has_centre(offsets: Offsets) -> bool:
    return not offsets.any(axis=1).all()


def _bool_output(given: Any, like: Any) -> Output:
    """SciPy ignores a type."""
    return Output(given if is_array(given) else bool, like)


class Morphology:
    """Erodes a mask, or dilates it, `iterations` times or else until it stays as it is."""

    def __init__(
        self, like: Any, offsets: Offsets, iterations: Any, within: Any, border_value: Any
    ) -> None:
        self._offsets = offsets
        self._iterations = operator.index(iterations)
        self._is_set_beyond = operator.index(border_value) != 0
        self._within = None if within is None else mask_of(within, library_of(like))
        valid(self._within is None or self._within.shape == like.shape)

    def erode(self, mask: Any, output: Any = None) -> Any:
        return self._repeat(mask, self._offsets, True, _bool_output(output, mask))

    def dilate(self, mask: Any, output: Any = None) -> Any:
        offsets, result = -self._offsets[::-1], _bool_output(output, mask)
        floods = self._iterations < 1 and self._within is not None and mask.ndim <= 3
        if floods and _has_centre(offsets) and (touching := _touching(offsets)):
            return result.holding(self._flood(mask, offsets, touching))
        return self._repeat(mask, offsets, False, result)

    def _step(self, mask: Any, offsets: Offsets, erodes: bool, times: int, output: Output) -> Any:
        chain = Chain(mask, axes_reached(offsets))
        kernels.any_or_all(chain.draft, chain.offsets(offsets), erodes, self._is_set_beyond, times)
        return chain.run(output, "bool")

    def _repeat(self, mask: Any, offsets: Offsets, erodes: bool, output: Output) -> Any:
        left, within, anew = self._iterations, self._within, Output(bool, mask)
        most = _MOST_ITERATIONS_AT_ONCE if within is None and _has_centre(offsets) else 1
        if within is None and 1 <= left <= most:
            return self._step(mask, offsets, erodes, left, output)
        while True:
            times = min(left, most) if left > 0 else most
            before, mask = mask, self._step(mask, offsets, erodes, times, anew)
            if within is not None:
                mask ^= before
                mask &= within
                mask ^= before
            left -= times
            if left == 0 or not (mask != before).any():
                return output.holding(mask)

    def _flood(self, mask: Any, offsets: Offsets, touching: Touching) -> Any:
        """Adds the components of `within` that a first step reaches."""
        numbers = _numbered(self._within, touching, Output("int32", mask))
        seeds = self._step(mask, offsets, False, 1, Output(bool, mask))
        is_reached = empty(library_of(mask), [int(numbers.max()) + 1], "bool")
        is_reached[...] = False
        is_reached[numbers[seeds]] = True
        chain = Chain(numbers, range(mask.ndim))
        kernels.mark(chain.draft, (np.flatnonzero(on_host(is_reached)[1:]) + 1).tolist())
        flooded = chain.run(Output(bool, mask))
        flooded |= mask
        return flooded


@drop_in(FEW_IF_QUICK)
def binary_erosion(
    input: Any, structure: Any = None, iterations: int = 1, mask: Any = None, output: Any = None,
    border_value: int = 0, origin: Any = 0, brute_force: bool = False, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    offsets = _offsets(array, structure, origin, axes)
    return Morphology(array, offsets, iterations, mask, border_value).erode(array, output)


@drop_in(FEW_IF_QUICK)
def binary_dilation(
    input: Any, structure: Any = None, iterations: int = 1, mask: Any = None, output: Any = None,
    border_value: int = 0, origin: Any = 0, brute_force: bool = False, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    offsets = _offsets(array, structure, origin, axes)
    return Morphology(array, offsets, iterations, mask, border_value).dilate(array, output)


@drop_in(FEW_IF_QUICK)
def binary_opening(
    input: Any, structure: Any = None, iterations: int = 1, output: Any = None, origin: Any = 0,
    mask: Any = None, border_value: int = 0, brute_force: bool = False, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    offsets = _offsets(array, structure, origin, axes)
    morphology = Morphology(array, offsets, iterations, mask, border_value)
    return morphology.dilate(morphology.erode(array), output)


@drop_in(FEW_IF_QUICK)
def binary_closing(
    input: Any, structure: Any = None, iterations: int = 1, output: Any = None, origin: Any = 0,
    mask: Any = None, border_value: int = 0, brute_force: bool = False, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    offsets = _offsets(array, structure, origin, axes)
    morphology = Morphology(array, offsets, iterations, mask, border_value)
    return morphology.erode(morphology.dilate(array), output)


@drop_in(FEW_IF_QUICK)
def binary_propagation(
    input: Any, structure: Any = None, mask: Any = None, output: Any = None, border_value: int = 0,
    origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    offsets = _offsets(array, structure, origin, axes)
    return Morphology(array, offsets, -1, mask, border_value).dilate(array, output)


@drop_in(FEW_IF_QUICK)
def binary_hit_or_miss(
    input: Any, structure1: Any = None, structure2: Any = None, output: Any = None,
    origin1: Any = 0, origin2: Any = None, *, axes: Any = None,
) -> Any:  # fmt: skip
    array = mask_of(input)
    if structure1 is None:
        structure1 = generate_binary_structure(len(axes_of(axes, array.ndim)), 1)
    if structure2 is None:
        structure2 = np.logical_not(on_host(structure1))
    hits = _offsets(array, structure1, origin1, axes)
    result = Morphology(array, hits, 1, None, 0).erode(array)
    if on_host(structure2).any():
        misses = _offsets(array, structure2, origin1 if origin2 is None else origin2, axes)
        result &= ~Morphology(array, -misses[::-1], 1, None, 0).dilate(array)
    result = _bool_output(output, array).holding(result)
    return None if is_array(output) else result


@drop_in()
def binary_fill_holes(
    input: Any, structure: Any = None, output: Any = None, origin: Any = 0, *, axes: Any = None
) -> Any:
    array = mask_of(input)
    offsets, result = _offsets(array, structure, origin, axes), _bool_output(output, array)
    touching = _touching(offsets) if _has_centre(offsets) else None
    if touching is None or not touching.axes:
        outside = Morphology(array, offsets, -1, ~array, 1).dilate(array & False)
        filled = result.holding(~outside)
    elif any(array.shape[axis] == 1 for axis in touching.axes):
        filled = result.copy_of(array)  # Every voxel lies at a face.
    else:
        chain, along = _chain_along(array, touching)
        kernels.fill_holes(chain.draft, touching.most, along)
        filled = chain.run(result, "bool")
    return None if is_array(output) else filled


@drop_in(FEW_IF_QUICK)
def label(input: Any, structure: Any = None, output: Any = None) -> Any:
    mask = mask_of(input)
    valid(structure is None or set(on_host(structure).shape) == {3})
    touching = _touching(_offsets(mask, structure, 0, None))
    if touching is None:
        raise Unsupported("its structure is not that of faces, edges or corners along some axes")
    result = Output("int32" if output is None else output, mask)
    require("int" in result.dtype, "its output holds no integers")
    numbers = _numbered(
        mask, touching, result if result.dtype == "int32" else Output("int32", mask)
    )
    count = int(numbers.max())
    valid(count <= np.iinfo(result.dtype).max)
    if numbers is not result.array:
        numbers = result.holding(numbers)
    return count if is_array(output) else (numbers, count)
