"""From a network's class scores to labels on another grid."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _arguments, _engine
from ._copies import readable
from ._images import ImageSides
from ._in_memory import execute
from ._libraries import is_from, library_of
from ._options import DeviceOptions, check_keywords
from ._pictures import Picture, picture_of
from ._signatures import array_to_array
from ._step import draft_of
from ._volume import volume_of
from .steps import Resample

if TYPE_CHECKING:
    from typing_extensions import Unpack

_REAL_TYPES = ("float16", "bfloat16", "float32", "float64")


@array_to_array
def resample_argmax(scores: Any, /, shape: ArrayLike, **options: Unpack[DeviceOptions]) -> Any:
    """Resample each class linearly, and give the number of the first largest.

    The resampled scores are never stored. The volume keeps its outer faces, as with `resample`.
    Labels are uint8, or uint16 for more than 256 classes. As in `numpy.argmax`, NaN is largest.

    Args:
        scores: Logits or probabilities in float16, bfloat16, float32 or float64. The classes lie
            along axis 0, and one to three axes of space follow. In an image they come last.
        shape: That of the labels.
    """
    check_keywords(options, DeviceOptions)
    if picture := picture_of(scores):
        return _of_image(picture, shape, options)
    if is_from("dask.array", "Array", scores):
        raise TypeError("resample_argmax takes scores that are in memory; compute them first")
    library = library_of(scores)
    with library.scope():
        scores = library.adopt(scores)
        _check(scores)
        source = library.export(scores, "scores")
        volume = volume_of(source.shape[1:], source.strides[1:], {})
        layout = [*(axis + 1 for axis in volume.order), 0]
        source = readable(library, scores, layout, "scores")

        dtype = "uint8" if source.shape[0] <= 256 else "uint16"
        labels = library.empty(_lengths(shape, len(volume.axes)), dtype, volume.layout)
        job = _engine.Job.argmax(source, library.export(labels, "the result"), volume.order)
        execute(job, library, options, measures=False)
        return labels


def _of_image(picture: Picture, shape: ArrayLike, options: DeviceOptions) -> Any:
    array = picture.array
    if array.ndim != picture.axes + 1:
        raise ValueError("an image of scores has its classes as components, or along a fourth axis")
    classes_first = (picture.axes, *range(picture.axes))
    scores = getattr(array, "permute", array.transpose)(classes_first)
    labels = resample_argmax(scores, shape, **options)
    sides = ImageSides(library_of(array), picture)
    draft = draft_of([Resample(shape=tuple(labels.shape))], sides.volume, "float32", sides)
    return picture.holding(labels, picture.header.made_by(draft), None)


def _check(scores: Any) -> None:
    if str(scores.dtype).removeprefix("torch.") not in _REAL_TYPES:
        raise TypeError(
            f"scores must hold float16, bfloat16, float32 or float64, not {scores.dtype}"
        )
    if not 2 <= scores.ndim <= 4 or 0 in scores.shape:
        raise ValueError(
            "scores must have classes along axis 0 and then 1 to 3 axes of space, none of them "
            f"empty, but have shape {tuple(scores.shape)}"
        )


def _lengths(shape: Any, axes: int) -> list[int]:
    given = _arguments.one_or_several(shape, "shape", _arguments.count)
    lengths = list(given) if isinstance(given, tuple) else [given] * axes
    if len(lengths) != axes or 0 in lengths:
        raise ValueError(f"shape must give a length of 1 or more for each of {axes} axes: {shape}")
    return lengths
