"""Runs steps on an array of any kind."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _images, _in_memory
from ._libraries import is_from
from ._options import Options, check_keywords
from ._pictures import is_image, picture_of, refuse_image
from ._side_volumes import BESIDE_AN_ARRAY
from ._signatures import array_to_array
from ._step import Step, keywords_of

if TYPE_CHECKING:
    from typing_extensions import Unpack


def run_steps(array: Any, steps: Sequence[Step], options: Options) -> Any:
    check_keywords(options, Options, lambda: keywords_of(steps))
    # With an option for arrays, an image of itk is meant as one.
    if (picture := picture_of(array)) and (
        is_image(array) or all(options.get(key) is None for key in _images.FOR_ARRAYS)
    ):
        return _images.run(picture, steps, options)
    if not is_from("dask.array", "Array", array):
        return _in_memory.run(array, steps, options)
    for step in steps:
        for keyword in keywords_of([step]):
            refuse_image(getattr(step, keyword), BESIDE_AN_ARRAY)
    from . import _lazy  # It imports Dask.

    return _lazy.run(array, steps, options)


@array_to_array
def run(array: Any, /, steps: Iterable[Step], **options: Unpack[Options]) -> Any:
    """Applies steps one after the other.

    The volume crosses to the GPU and back once, and nothing is rounded to an integer in between.

    Args:
        steps: Values from `volfilt.steps`, such as `[Median(1), Gaussian(1.5)]`.
    """
    chain = list(steps) if isinstance(steps, Iterable) else None
    if chain is None or not all(isinstance(step, Step) for step in chain):
        raise TypeError("steps must be a list such as [volfilt.steps.Median(1), ...]")
    return run_steps(array, chain, options)
