"""SciPy's `input` and `output`, and the little arithmetic that array libraries do for us."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _arguments
from .._copies import assign, copy
from .._libraries import NUMPY, Library, is_from, is_writable, library_of
from ._dispatch import require, valid


@functools.lru_cache
def dtype_name(dtype: Any) -> str:
    require("complex" not in str(dtype), "the numbers are complex")
    name = _arguments.voxel_type(dtype, "a type")
    valid(not name.endswith("float16"))
    return name


def array_of(given: Any, library: Library | None = None) -> Any:
    """It joins `library`, if that is given."""
    library = library or library_of(given)
    array = library.adopt(given)
    if library is NUMPY:
        array = np.asarray(array)
    dtype_name(array.dtype)
    require(array.ndim > 0 and 0 not in array.shape, "an array has no axes or no voxels")
    return array


def mask_of(given: Any, library: Library | None = None) -> Any:
    array = array_of(given, library)
    return array if dtype_name(array.dtype) == "bool" else array != 0


def empty(library: Library, shape: Sequence[int], dtype: str) -> Any:
    return library.empty(shape, dtype, tuple(reversed(range(len(shape)))))


def packed(array: Any) -> Any:
    """In C order."""
    library = library_of(array)
    if library.export(array, "an array").lies_in(range(array.ndim - 1, -1, -1), True):
        return array
    result = empty(library, array.shape, dtype_name(array.dtype))
    copy(library, array, result, {})
    return result


def converted(array: Any, dtype: str) -> Any:
    return Output(dtype, array).holding(array)


def require_held(cval: Any, dtype: str) -> None:
    if not dtype.startswith("float"):
        least, most = (0, 1) if dtype == "bool" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        require(least <= cval <= most and cval == int(cval), "the input's type does not hold cval")


def require_arithmetic(like: Any, *dtypes: str) -> None:
    is_lacking = is_from("torch", "Tensor", like) and {"uint16", "uint32", "uint64"} & set(dtypes)
    require(not is_lacking, "PyTorch has no arithmetic in that unsigned type")


def take_root(array: Any) -> None:
    if is_from("torch", "Tensor", array):
        array[...] = array.sqrt()
    else:
        np.sqrt(array, out=array, casting="unsafe")


def is_array(given: Any) -> bool:
    return library_of(given).owns(given)


class Output:
    """Where a result goes: to the caller's array, or to a new one of some type."""

    def __init__(self, given: Any, like: Any, shape: Sequence[int] | None = None) -> None:
        self.library = library_of(like)
        self.shape = tuple(like.shape if shape is None else shape)
        require(0 not in self.shape, "the result has no voxels")
        self.array = given if is_array(given) else None
        if self.array is not None:
            require(self.library.owns(given), "the output is of another library or device")
            valid(tuple(given.shape) == self.shape and is_writable(given))
        dtype = like.dtype if given is None else given if self.array is None else given.dtype
        if not is_from("torch", "dtype", dtype):
            dtype = np.dtype(dtype)
            require(dtype.isnative or self.array is not None, "the output's bytes are swapped")
        self.dtype = dtype_name(dtype)

    @property
    def is_real(self) -> bool:
        return self.dtype.startswith("float")

    def holding(self, result: Any) -> Any:
        """The result itself, if that will do. It is converted as in C."""
        if self.array is None and dtype_name(result.dtype) == self.dtype:
            return packed(result)
        return self.copy_of(result)

    def copy_of(self, result: Any) -> Any:
        array = empty(self.library, self.shape, self.dtype) if self.array is None else self.array
        assign(self.library, result, array)
        return array
