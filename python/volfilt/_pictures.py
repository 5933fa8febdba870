"""What differs between the images of nibabel, SimpleITK, itk and our own. None is imported here."""

import dataclasses
import functools
import itertools
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _engine

Affine = NDArray[np.float64]

_LPS = np.diag([-1.0, -1.0, 1.0, 1.0])
_SECONDS_IN = {"msec": 1e-3, "usec": 1e-6}
_MM_IN = {"meter": 1e3, "micron": 1e-3}


@dataclasses.dataclass(frozen=True, eq=False)
class Image:
    """Voxels, and where they lie.

    Attributes:
        array: Indexed by x, y, z and time, as far as it has them. It may lie on a GPU.
        affine: 4 by 4. It takes an index to that voxel's centre, in mm towards the patient's right,
            anterior and superior.
    """

    array: Any
    affine: Affine
    _header: _engine.Header | None = dataclasses.field(default=None, repr=False)

    @property
    def spacing(self) -> tuple[float, ...]:
        """In mm, along each axis of space."""
        return tuple(
            np.linalg.norm(np.asarray(self.affine)[:3, : min(self.array.ndim, 3)], axis=0).tolist()
        )

    def __getstate__(self) -> dict[str, Any]:
        """A copy or a pickle keeps the geometry, but not the rest of a file's header."""
        return {"array": self.array, "affine": self.affine, "_header": None}


def affine_of(header: _engine.Header) -> Affine:
    return np.array([*header.affine, [0, 0, 0, 1]], float)


def _header_for(shape: tuple[int, ...], affine: Any, holds_labels: bool = False) -> _engine.Header:
    if np.shape(affine) != (4, 4):
        raise ValueError(f"an image's affine must have shape (4, 4), not {np.shape(affine)}")
    return _engine.Header([*shape, 1, 1][:3], np.asarray(affine)[:3].tolist(), holds_labels)


class Picture(ABC):
    """An image of any kind.

    Attributes:
        array: Indexed by x, y and z, as far as it has them, and then by time or by component.
        axes: How many are of space.
    """

    array: Any
    axes: int
    header: _engine.Header
    has_components = False
    reverses_arrays = False  # Whether its library indexes an array by z, y and x.

    @abstractmethod
    def holding(self, array: Any, header: _engine.Header, like: "Picture | None") -> Any:
        """An image of this kind. `like` is one whose grid a step has taken."""

    def vectors(self) -> tuple[Any, bool]:
        """Those of a field, with their components last, and whether they are in RAS."""
        raise TypeError("a field must be an image of nibabel, SimpleITK or itk, or an array")

    def has_grid_of(self, other: "Picture") -> bool:
        """To within a tenth of a voxel, as tools round the same geometry differently."""
        corners = np.array([*itertools.product(*((0, n - 1) for n in self.header.size), [1])]).T
        in_other = np.linalg.solve(affine_of(other.header), affine_of(self.header) @ corners)
        return self.header.size == other.header.size and abs(in_other - corners).max() <= 0.1

    @property
    def ndim(self) -> int:
        return int(self.array.ndim)


class _Own(Picture):
    def __init__(self, image: Image) -> None:
        self.array = image.array if hasattr(image.array, "shape") else np.asarray(image.array)
        self.axes = min(self.array.ndim, 3)
        self.header = _header_for(self.array.shape, image.affine)
        stored = image._header
        if stored and (stored.size, stored.affine) == (self.header.size, self.header.affine):
            self.header = stored
        elif stored:
            self.header.frame_interval = stored.frame_interval

    def holding(self, array: Any, header: _engine.Header, like: Picture | None) -> Image:
        return Image(array, affine_of(header), header)


class _Nibabel(Picture):
    def __init__(self, image: Any) -> None:
        self._image = image
        voxels, stored = image.dataobj, image.get_data_dtype()
        # Scaled integers would come as float64.
        is_scaled = (getattr(voxels, "slope", 1), getattr(voxels, "inter", 0)) != (1, 0)
        self.array = np.asarray(voxels, np.result_type(stored, np.float32) if is_scaled else None)
        self.axes = min(self.array.ndim, 3)
        self._is_nifti = hasattr(image.header, "get_sform")
        mm = _MM_IN.get(image.header.get_xyzt_units()[0], 1) if self._is_nifti else 1
        self._to_mm = np.diag([mm, mm, mm, 1])
        affine = image.header.get_best_affine() if image.affine is None else image.affine
        self.header = _header_for(self.array.shape, self._to_mm @ affine, self._intent() == "label")
        if self.array.ndim > 3:
            seconds = _SECONDS_IN.get(
                image.header.get_xyzt_units()[1] if self._is_nifti else "msec", 1
            )
            self.header.frame_interval = float(image.header.get_zooms()[3]) * seconds

    def _intent(self) -> str:
        return str(self._image.header.get_intent()[0]) if self._is_nifti else "none"

    def vectors(self) -> tuple[Any, bool]:
        if self._intent() not in ("vector", "displacement vector") or self.array.ndim != 5:
            raise ValueError(
                "a NIfTI field has five axes, and the intent of a vector or a displacement"
            )
        return self.array[:, :, :, 0], self._intent() != "vector"

    def holding(self, array: Any, header: _engine.Header, like: Picture | None) -> Any:
        if array.dtype == bool:
            array = array.view(np.uint8)
        elif array.dtype == np.uint32 and not self._is_nifti and array.max() < 2**31:
            array = array.view(np.int32)  # The other formats lack it.
        fields = self._image.header.copy()
        fields.set_data_dtype(array.dtype)
        has_moved = (header.size, header.affine) != (self.header.size, self.header.affine)
        affine = np.linalg.inv(self._to_mm) @ affine_of(header) if has_moved else self._image.affine
        if self._is_nifti:
            self._update_meaning(fields, header, has_moved or header.has_moved)
        result = type(self._image)(array, affine, fields)
        space = like if isinstance(like, _Nibabel) and like._is_nifti else self
        if self._is_nifti and (has_moved or space is not self):
            space._set_forms(result, affine)
        return result

    def _update_meaning(self, fields: Any, header: _engine.Header, has_moved: bool) -> None:
        if header.has_new_scale:
            fields["cal_min"] = fields["cal_max"] = 0
        if not header.holds_labels if self._intent() == "label" else header.has_new_scale:
            fields.set_intent("none")
        if has_moved:
            for name in ("dim_info", "slice_code", "slice_start", "slice_end", "slice_duration"):
                fields[name] = 0

    def _set_forms(self, result: Any, affine: Affine) -> None:
        """With this image's codes. A qform cannot hold a shear."""
        sform, qform = (int(self._image.header[name]) for name in ("sform_code", "qform_code"))
        axes = affine[:3, :3] / np.linalg.norm(affine[:3, :3], axis=0)
        is_square = np.allclose(axes.T @ axes, np.eye(3), atol=1e-5)
        result.set_qform(affine, qform if is_square else 0)
        result.set_sform(affine, sform or qform or "aligned")


class _Itk(Picture):
    """Either of ITK's two packages."""

    reverses_arrays = True

    def __init__(self, image: Any, voxels: NDArray[Any], direction: Any) -> None:
        self._image = image
        self._spacing, self._origin = np.array(image.GetSpacing()), np.array(image.GetOrigin())
        self._dimensions = len(self._spacing)
        self._direction = np.reshape(direction, (self._dimensions,) * 2)
        self.array = self._reversed(voxels)
        self.has_components = voxels.ndim > self._dimensions
        self.axes = space = min(self._dimensions, 3)
        affine = np.eye(4)
        affine[:space, :space] = (self._direction * self._spacing)[:space, :space]
        affine[:space, 3] = self._first_centre()[:space]
        self.header = _header_for(self.array.shape[:space], _LPS @ affine)
        self.header.frame_interval = self._spacing[3] if self._dimensions > 3 else 0

    def _first_centre(self) -> NDArray[np.float64]:
        return self._origin

    def _reversed(self, array: NDArray[Any]) -> NDArray[Any]:
        """Components stay last."""
        return array.transpose(
            *reversed(range(self._dimensions)), *range(self._dimensions, array.ndim)
        )

    def vectors(self) -> tuple[Any, bool]:
        return self.array, False

    def _voxels(self, array: NDArray[Any]) -> NDArray[Any]:
        return np.ascontiguousarray(
            self._reversed(array.view(np.uint8) if array.dtype == bool else array)
        )

    def _geometry(self, header: _engine.Header) -> tuple[NDArray[np.float64], ...]:
        """Spacing, origin and direction."""
        spacing, origin = self._spacing.copy(), self._first_centre().copy()
        direction, space = self._direction.copy(), self.axes
        affine = _LPS @ affine_of(header)
        if not np.allclose(affine[space:3, :space], 0, atol=1e-6):
            raise ValueError("the result leaves the image's plane; give the image three axes")
        origin[:space] = affine[:space, 3]
        if not np.array_equal(affine[:3, :3], (_LPS @ affine_of(self.header))[:3, :3]):
            spacing[:space] = np.linalg.norm(affine[:space, :space], axis=0)
            direction[:space, :space] = affine[:space, :space] / spacing[:space]
        return spacing, origin, direction


class _SimpleItk(_Itk):
    def __init__(self, image: Any) -> None:
        self._package = sys.modules["SimpleITK"]
        super().__init__(image, self._package.GetArrayViewFromImage(image), image.GetDirection())

    def holding(self, array: Any, header: _engine.Header, like: Picture | None) -> Any:
        result = self._package.GetImageFromArray(self._voxels(array), array.ndim > self._dimensions)
        spacing, origin, direction = self._geometry(header)
        result.SetSpacing(spacing.tolist())
        result.SetOrigin(origin.tolist())
        result.SetDirection(direction.ravel().tolist())
        return result


class _WrappedItk(_Itk):
    def __init__(self, image: Any) -> None:
        self._package = itk = sys.modules["itk"]
        voxels = np.asarray(itk.array_view_from_image(image))
        super().__init__(image, voxels, itk.array_from_matrix(image.GetDirection()))

    def _first_centre(self) -> NDArray[np.float64]:
        first = self._image.GetBufferedRegion().GetIndex()
        return np.array(self._image.TransformIndexToPhysicalPoint(first))

    def holding(self, array: Any, header: _engine.Header, like: Picture | None) -> Any:
        result = self._package.image_from_array(self._voxels(array), array.ndim > self._dimensions)
        spacing, origin, direction = self._geometry(header)
        result.SetSpacing(spacing.tolist())
        result.SetOrigin(origin.tolist())
        result.SetDirection(self._package.matrix_from_array(direction))
        return result


@functools.lru_cache
def _reader_for(kind: type) -> Callable[[Any], Picture] | None:
    """It goes by names, since asking `itk` for a class would load its modules for seconds."""
    names = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    if issubclass(kind, Image):
        return _Own
    if ("nibabel", "SpatialImage") in names:
        return _Nibabel
    if ("SimpleITK", "Image") in names:
        return _SimpleItk
    is_of_itk = any(package == "itk" for package, _ in names)
    return _WrappedItk if is_of_itk and hasattr(kind, "GetBufferedRegion") else None


def picture_of(given: object) -> Picture | None:
    kind: type = type(given)
    reader = _reader_for(kind)
    return None if reader is None else reader(given)


def is_image(given: object) -> bool:
    """But not one of itk, which NumPy can read as an array."""
    kind: type = type(given)
    return _reader_for(kind) not in (None, _WrappedItk)


def refuse_image(given: Any, because: str) -> None:
    if is_image(given):
        raise TypeError(f"{because}; pass its .array, .dataobj or GetArrayViewFromImage(image)")
