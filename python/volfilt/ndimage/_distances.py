"""The Euclidean distance transform, in float64."""

from typing import Any

from .._engine import ndimage as kernels
from ._arrays import Output, empty, is_array, mask_of
from ._chain import Chain
from ._dispatch import drop_in, valid
from ._windows import each

_DISTANCE = -1


def _given_output(given: Any, dtype: str, like: Any, shape: Any) -> Output:
    output = Output(given if is_array(given) else dtype, like, shape)
    valid(output.dtype == dtype)
    return output


@drop_in(1 << 11)
def distance_transform_edt(
    input: Any, sampling: Any = None, return_distances: bool = True, return_indices: bool = False,
    distances: Any = None, indices: Any = None,
) -> Any:  # fmt: skip
    mask = mask_of(input)
    valid(return_distances or (return_indices and not is_array(distances)))
    valid(return_indices or not is_array(indices))
    lengths = _given_output(distances, "float64", mask, mask.shape)
    places = _given_output(indices, "int32", mask, (mask.ndim, *mask.shape))
    steps = [float(step) for step in each(1 if sampling is None else sampling, mask.ndim)]
    valid(min(steps) > 0)
    axes, outermost = range(mask.ndim), mask.ndim - 1
    chain = Chain(mask, axes)
    spacing = chain.xyz(steps, steps[0])

    is_even = len(set(steps)) == 1
    if not return_indices and is_even and sum(n * n for n in mask.shape) < kernels.LARGEST_SQUARE:
        kernels.distance_to_zero(chain.draft)
    else:
        kernels.spread_zeros(chain.draft, spacing)

    results = []
    if return_indices:
        zeros = chain.run(Output("int32", mask))
        found = indices if is_array(indices) else empty(places.library, places.shape, "int32")
        for axis in axes:
            chain = Chain(zeros, axes)
            kernels.read_zeros(chain.draft, outermost - axis, spacing, outermost)
            chain.run(Output(found[axis], mask))
        results = [] if found is indices else [found]
        chain = Chain(zeros, axes)
    if return_distances:
        kernels.read_zeros(chain.draft, _DISTANCE, spacing, outermost)
        measured = chain.run(lengths)
        results[:0] = [] if measured is distances else [measured]
    return tuple(results) if len(results) == 2 else results[0] if results else None
