"""Volume files."""

import os
from typing import Any, Literal

from . import _engine
from ._copies import repacked
from ._libraries import NUMPY, on_host
from ._pictures import Image, affine_of, picture_of
from ._warnings import warn

Path = str | os.PathLike[str]


def read(path: Path, *, series: int | str | None = None) -> Image:
    """Reads a NIfTI, Analyze, MetaImage or NRRD file, or DICOM, and checks all of it.

    Voxels that the header scales come as real numbers. A file that cannot be read raises OSError.

    Args:
        series: The one to read from a DICOM folder, by number or description. DICOM needs the
            command line's `volfilt-import` on the PATH.
    """
    reader = _engine.Reader(path, "" if series is None else str(series))
    header = reader.header
    shape = [*header.size, header.frames]
    while len(shape) > header.dimensions and shape[-1] == 1:
        shape.pop()
    array = NUMPY.empty(shape, header.dtype, tuple(range(len(shape))))
    reader.read_into(NUMPY.export(array, "the voxels"))
    for line in reader.warnings:
        warn(line)
    return Image(array, affine_of(header), header)


def write(
    image: Any,
    path: Path,
    *,
    compression: Literal["none", "fast", "default", "small"] | None = None,
) -> None:
    """Writes NIfTI, MetaImage or NRRD. A file that was there stays whole until this one is.

    Args:
        image: A `volfilt.Image`, or an image of nibabel, SimpleITK or itk. Of those three it writes
            the voxels and the geometry.
        compression: The default is "default" for .nii.gz and .nrrd, and "none" for the others.
    """
    picture = picture_of(image)
    if picture is None:
        raise TypeError(
            f"write takes an image and then a path, not {type(image).__name__}; "
            "volfilt.Image(array, affine) makes an image"
        )
    levels = {level.name.lower(): level for level in _engine.Compression}
    if compression not in (None, *levels):
        raise ValueError(f"compression must be one of {', '.join(levels)}, not {compression!r}")
    array, header = on_host(picture.array), picture.header
    if not 1 <= array.ndim <= 4 or (array.ndim > picture.axes and picture.has_components):
        raise ValueError(f"a file holds one value in a voxel, along 1 to 4 axes, not {array.shape}")
    if array.dtype == "float16":
        array = array.astype("float32")
    header.frames, header.dimensions = (*array.shape, 1, 1, 1)[3], array.ndim
    order = tuple(range(array.ndim))
    voxels = NUMPY.export(array, "the image")
    if not voxels.lies_in(order, True):
        voxels = repacked(NUMPY, array, order)
    for line in _engine.write(path, header, voxels, levels.get(compression or "")):
        warn(line)
