"""Checks of an argument's type, whose errors name the argument. The engine checks the values."""

import functools
import operator
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._libraries import on_host

T = TypeVar("T")

VOXEL_TYPES = frozenset(
    [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]
    + ["bool", "float16", "bfloat16", "float32", "float64"]
)


def _wrong_type(name: str, wanted: str, value: object) -> TypeError:
    return TypeError(f"{name} must be {wanted}, not {type(value).__name__}")


def number(value: Any, name: str) -> float:
    if not isinstance(value, (str, bytes, complex, np.complexfloating)):
        try:
            return float(value)
        except TypeError:
            pass
    raise _wrong_type(name, "a number", value)


def length(value: Any, name: str) -> float | str:
    """A number, or a string that ends in its unit, which the engine reads."""
    if isinstance(value, str) and value.strip().lower().endswith(("mm", "vox")):
        return value.strip()
    if isinstance(value, str):
        raise TypeError(f"{name} must be a number, not str, unless it has a unit, as '2mm' has")
    return number(value, name)


def one_or_several(values: Any, name: str, read: Callable[[Any, str], T]) -> T | tuple[T, ...]:
    if isinstance(values, (int, float, str, bytes)) or not np.iterable(values):
        return read(values, name)
    # A dict would give its keys, a set has no order, and an iterator can be read only once.
    if isinstance(values, (dict, set, frozenset, Iterator)):
        raise _wrong_type(name, "a number or a sequence of numbers", values)
    return tuple([read(value, name) for value in values])


def numbers(values: Any, name: str) -> tuple[float, ...]:
    given = one_or_several(values, name, number)
    return given if isinstance(given, tuple) else (given,)


def count(value: Any, name: str, limit: int = 2**31) -> int:
    try:
        result = operator.index(value)
    except TypeError:
        raise _wrong_type(name, "an integer", value) from None
    if not 0 <= result < limit:
        raise ValueError(f"{name} must be from 0 to {limit - 1}, not {result}")
    return result


def label(value: Any, name: str) -> int:
    """It may be a whole float, as `np.unique` gives for labels that are stored so."""
    if not number(value, name).is_integer():
        raise ValueError(f"{name} must hold whole numbers, not {value}")
    return int(value)


def flag(value: Any, name: str) -> bool:
    if not isinstance(value, (bool, np.bool_)):
        raise _wrong_type(name, "True or False", value)
    return bool(value)


def word(value: Any, name: str) -> str:
    if not isinstance(value, str):
        raise _wrong_type(name, "a string", value)
    return value


def letters(value: Any, name: str) -> str:
    """Such as "RAS", or the tuple that nibabel's `aff2axcodes` gives."""
    if isinstance(value, (list, tuple)):
        return "".join(word(letter, name) for letter in value)
    return word(value, name)


def weights(values: Any, name: str, dimensions: int) -> NDArray[np.float64]:
    array = on_host(values)
    if array.dtype.kind not in "biuf":
        raise TypeError(f"{name} must hold real numbers, not {array.dtype}")
    if array.ndim != dimensions or array.size == 0:
        raise ValueError(
            f"{name} must be {dimensions}-D and not empty, but has shape {array.shape}"
        )
    return array.astype(np.float64, copy=False)


@functools.lru_cache
def _name_of(dtype: np.dtype[Any]) -> str:
    """NumPy takes a tenth of a whole call to work it out."""
    return dtype.name


def voxel_type(dtype: Any, name: str) -> str:
    """NumPy's name for a type of NumPy's or PyTorch's."""
    if type(dtype).__module__ == "torch" or (isinstance(dtype, str) and dtype == "bfloat16"):
        result = str(dtype).removeprefix("torch.")
    else:
        result = _name_of(np.dtype(dtype))
    if result not in VOXEL_TYPES:
        raise TypeError(
            f"{name} must be bool, an integer or a real type of up to 64 bits, not {result}"
        )
    return result
