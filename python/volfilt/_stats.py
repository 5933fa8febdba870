"""The figures of each label."""

from __future__ import annotations

import logging
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from . import _engine
from ._copies import repacked
from ._images import check_options
from ._libraries import Library, is_from, library_of, with_room
from ._options import DeviceOptions, check_for_gpu, check_keywords, host_settings
from ._pictures import Picture, affine_of, picture_of
from ._volume import Volume, volume_of
from ._warnings import warn

if TYPE_CHECKING:
    from typing_extensions import Unpack

_log = logging.getLogger("volfilt")

_SCALARS = ("label", "voxels", "volume", "mean", "sd", "min", "max", "median")


def stats(
    array: Any,
    /,
    labels: Any = None,
    *,
    spacing: ArrayLike | None = None,
    **options: Unpack[DeviceOptions],
) -> list[dict[str, Any]]:
    """Measure an image under each label but 0, or as a whole.

    Args:
        array: One to three axes of any type. For an image, `centroid` is in RAS and mm.
        labels: Whole numbers of any type, in the array's shape.
        spacing: The distance between voxel centres, for all axes or for each.

    Returns:
        A dict for each label, in ascending order, with `label` (None without labels), `voxels`,
        `volume`, `mean`, `sd` (divided by n), `min`, `max`, `median`, `centroid` (from the first
        voxel, in the unit of `spacing`) and `bounds` (the first index and the last). The figures
        from `mean` to `median` leave NaN out, and are NaN if no voxel is left.
    """
    check_keywords(options, DeviceOptions)
    if picture := picture_of(array):
        check_options({"spacing": spacing})
        return _of_image(picture, labels, options)
    if any(is_from("dask.array", "Array", given) for given in (array, labels)):
        raise TypeError("stats takes arrays that are in memory; compute them first")
    library = library_of(array)
    with library.scope():
        array = _as_numbers(library, array)
        image = library.export(array, "the array")
        if len(image.shape) > 3:
            raise ValueError(f"stats takes 1 to 3 axes, not {array.ndim}; call it for each frame")
        volume = volume_of(image.shape, image.strides, {"spacing": spacing})
        image = _readable(library, array, image, volume)
        names = None
        if labels is not None:
            labels = _as_numbers(library, labels)
            names = library.export(labels, "labels")
            if names.shape != image.shape:
                raise ValueError(f"labels must have shape {image.shape}, not {names.shape}")
            names = _readable(library, labels, names, volume)
        job = _engine.StatsJob(image, names, volume.order, volume.spacing)
        return [_as_dict(region, volume) for region in _execute(job, library, options)]


def _of_image(picture: Picture, labels: Any, options: DeviceOptions) -> list[dict[str, Any]]:
    affine = affine_of(picture.header)
    if names := picture_of(labels):
        if not names.has_grid_of(picture):
            raise ValueError(
                "the labels are on another grid; "
                "use volfilt.resample(labels, like=image, interpolation='label')"
            )
        labels = names.array
    elif labels is not None and picture.reverses_arrays:
        labels = library_of(labels).adopt(labels).T
    if picture.has_components:
        raise ValueError("stats takes one value in a voxel; call it for each component")
    regions = stats(picture.array, labels, **options)
    for region in regions:
        region["volume"] *= abs(float(np.linalg.det(affine)))
        region["centroid"] = (affine[:3] @ [*[*region["centroid"], 0, 0][:3], 1]).tolist()
    return regions


def _as_numbers(library: Library, array: Any) -> Any:
    return library.as_numbers(library.widened(library.adopt(array)))


def _readable(library: Library, array: Any, source: _engine.Array, volume: Volume) -> _engine.Array:
    if source.lies_in(volume.order, False):
        return source
    return repacked(library, array, volume.layout)


def _execute(
    job: _engine.StatsJob, library: Library, options: DeviceOptions
) -> list[_engine.Region]:
    stream = library.stream()
    if stream is not None:
        check_for_gpu(options, library.gpu)
        if library.is_capturing():
            raise ValueError("stats waits for the GPU, so a graph cannot capture it")
        return with_room(job.run_on_stream, stream)

    regions, device, fallback = with_room(job.run, *host_settings(options))
    _log.debug("ran on %s: %s", device, "stats")
    if fallback:
        warn(f"used the CPU, because {fallback}")
    return regions


def _as_dict(region: _engine.Region, volume: Volume) -> dict[str, Any]:
    def in_array_order(xyz: Sequence[float]) -> list[float]:
        return [xyz[volume.order.index(axis)] for axis in volume.axes]

    return {name: getattr(region, name) for name in _SCALARS} | {
        "centroid": in_array_order(region.centroid),
        "bounds": [in_array_order(index) for index in region.bounds],
    }
