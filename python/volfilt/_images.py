"""Runs steps on an image, in its own geometry."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from . import _arguments, _engine, _in_memory
from ._bounds import with_bounds
from ._libraries import NUMPY, Library, library_of, on_host
from ._options import Options
from ._pictures import Picture, picture_of
from ._side_outputs import SideOutputs
from ._step import Step
from ._volume import Volume

FOR_ARRAYS = ("axes", "orientation", "out", "spacing")


class ImageVolume(Volume):
    """Its first axes are x, y and z, however they lie in memory."""

    def __init__(self, picture: Picture) -> None:
        shape = tuple(picture.array.shape)
        spacing = tuple(map(math.hypot, *picture.header.affine))[: picture.axes]
        axes = tuple(range(picture.axes))
        super().__init__(shape, (0,) * len(shape), axes, spacing, None)
        self.order = self.places = axes
        self.layout = tuple(range(len(shape)))
        self.innermost = self.axes
        self._header = picture.header

    def draft(self, shape: tuple[int, ...], dtype: str) -> _engine.Draft:
        return self._header.draft(dtype)

    def result_shape(self, shape: tuple[int, ...], draft: _engine.Draft) -> tuple[int, ...]:
        if any(length > 1 for length in draft.size[len(self.axes) :]):
            raise ValueError(f"the result needs over {len(self.axes)} axes; give the image three")
        return super().result_shape(shape, draft)

    def sides_to_reach(self, letters: Any, name: str) -> str:
        return _arguments.letters(letters, name).upper()


class ImageSides(SideOutputs):
    """An image is placed by its geometry. An array is indexed as its library would the input."""

    like: Picture | None = None

    def __init__(self, library: Library, picture: Picture) -> None:
        super().__init__(library, ImageVolume(picture), tuple(picture.array.shape))
        self._reverses = picture.reverses_arrays

    def given(self, value: Any) -> Any:
        if isinstance(value, (list, tuple)):
            return type(value)(picture_of(each) or each for each in value)
        return picture_of(value) or value

    def image(self, array: Any, name: str) -> _engine.Image:
        if not isinstance(array, Picture):
            return super().image(self._in_order(array), name)
        return self._placed(self._library, array, name)

    def image_to_read(self, array: Any, name: str) -> _engine.Image:
        if not isinstance(array, Picture):
            return super().image_to_read(self._in_order(array), name)
        if library_of(array.array).gpu is None:
            return self._placed(NUMPY, array, name)
        return array.header.place(with_bounds(_volume_of(array, array.array, name), (0, 1, 2)))

    def output(self, array: Any, name: str) -> _engine.Output:
        if isinstance(array, Picture):
            raise TypeError(f"{name} must be an array to fill, not an image")
        return super().output(self._in_order(array), name)

    def kernel(self, values: Any) -> _engine.Kernel:
        if not isinstance(values, Picture):
            return super().kernel(self._in_order(on_host(values)))
        return values.header.place_kernel(super().kernel(on_host(values.array)))

    def grid(self, like: Any, name: str) -> _engine.Grid:
        if not isinstance(like, Picture):
            return super().grid(self._in_order(like), name)
        self.like = like
        return like.header.grid()

    def field(self, field: Any) -> _engine.Field:
        if not isinstance(field, Picture):
            vectors = on_host(field) if self._reverses else field
            return super().field(np.moveaxis(vectors[::-1].T, -1, 0) if self._reverses else vectors)
        vectors, is_ras = field.vectors()
        axes = len(self.shape)
        if vectors.shape[-1] != axes or vectors.ndim not in (axes + 1, 4):
            raise ValueError(f"a field must have {axes} components, for an image of {axes} axes")
        planes = np.moveaxis(vectors, -1, 0).reshape(axes, *vectors.shape[:axes])
        return field.header.place_field(self.any_field(planes), is_ras)

    def _in_order(self, array: Any) -> Any:
        return library_of(array).adopt(array).T if self._reverses else array

    def _check_shape(self, array: Any, name: str, components: tuple[int, ...] = ()) -> None:
        try:
            super()._check_shape(array, name, components)
        except ValueError as error:
            note = "; those are along x, y and z, and an array beside this image lists z first"
            raise ValueError(f"{error}{note if self._reverses else ''}") from None

    def _placed(self, library: Library, picture: Picture, name: str) -> _engine.Image:
        volume = _volume_of(picture, library.adopt(picture.array), name)
        return picture.header.place(self.any_image(library, volume, (0, 1, 2), name))


def _volume_of(picture: Picture, array: Any, name: str) -> Any:
    if any(length > 1 for length in array.shape[picture.axes :]):
        raise ValueError(f"{name} must have one value in a voxel, but has shape {array.shape}")
    return array.reshape([*array.shape[: picture.axes], 1, 1][:3])


def check_options(options: Any) -> None:
    for name in FOR_ARRAYS:
        if options.get(name) is not None:
            raise TypeError(
                f"{name} is for an array; an image has its own geometry, and gives a new image"
            )


def run(picture: Picture, steps: Sequence[Step], options: Options) -> Any:
    check_options(options)
    library = library_of(picture.array)
    with library.scope():
        array = library.adopt(picture.array)
        sides = ImageSides(library, picture)
        result = _in_memory.run_with(
            sides, library, array, library.export(array, "the image"), steps, options
        )
        header = picture.header.made_by(sides.draft)
        if sides.parts:
            return {name: picture.holding(x, header, sides.like) for name, x in result.items()}
        return picture.holding(result, header, sides.like)
