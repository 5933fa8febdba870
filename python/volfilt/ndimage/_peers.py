"""Calls SciPy, or CuPy for an array on a GPU, with the arrays of any library."""

import importlib.util
import inspect
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np
import scipy.ndimage

from .. import _arguments
from .._libraries import NUMPY, Library, is_from, library_of, on_host

# These make structures, and filter no image.
generate_binary_structure = scipy.ndimage.generate_binary_structure
iterate_structure = scipy.ndimage.iterate_structure

# CuPy takes a kernel of its own where these take a Python function.
_CALL_BACK = {"generic_filter", "generic_filter1d"}
_WRITTEN = {"output", "distances", "indices"}

_SCIPY = {name: getattr(scipy.ndimage, name) for name in scipy.ndimage.__all__}


def scipy_function(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = _SCIPY[name]
    return function


def _cupy_function(name: str, arguments: Mapping[str, Any]) -> Callable[..., Any] | None:
    if name in _CALL_BACK and not type(arguments["function"]).__module__.startswith("cupy"):
        return None
    if importlib.util.find_spec("cupy") is None:
        return None
    return getattr(importlib.import_module("cupyx.scipy.ndimage"), name, None)


def _converted(value: Any, on_gpu: bool) -> Any:
    """For the peer. It shares the memory of an array that already lies there."""
    if is_from("torch", "dtype", value):
        return np.dtype(_arguments.voxel_type(value, "output"))
    library = library_of(value)
    if not on_gpu:
        return value if library is NUMPY else on_host(library.adopt(value))
    cupy = sys.modules["cupy"]
    if is_from("torch", "Tensor", value) and library.gpu is not None:
        return cupy.from_dlpack(library.adopt(value))
    return cupy.asarray(on_host(value)) if library is not NUMPY and library.gpu is None else value


def _of_library(value: Any, library: Library) -> Any:
    if isinstance(value, (tuple, list)):
        return type(value)(_of_library(each, library) for each in value)
    if isinstance(value, dict):
        return {key: _of_library(each, library) for key, each in value.items()}
    if is_from("cupy", "ndarray", value) and not library.owns(value):
        return sys.modules["torch"].from_dlpack(value)
    if isinstance(value, np.ndarray) and value.dtype != object:
        return library.adopt(value)
    return value


def call_peer(name: str, positional: Sequence[Any], keywords: Mapping[str, Any]) -> tuple[str, Any]:
    """Returns the peer's name, and a result of the library of the first argument."""
    function = scipy_function(name)
    if all(library_of(each) is NUMPY for each in (*positional, *keywords.values())):
        return "SciPy", function(*positional, **keywords)

    call = inspect.signature(function).bind(*positional, **keywords)
    given = dict(call.arguments)
    library = library_of(next(iter(given.values())))
    of_cupy = None if library.gpu is None else _cupy_function(name, given)
    for key, value in given.items():
        call.arguments[key] = _converted(value, of_cupy is not None)
        if of_cupy is not None and isinstance(value, np.ndarray) and key not in _WRITTEN:
            call.arguments[key] = sys.modules["cupy"].asarray(value)
    with library.scope():
        result = (of_cupy or function)(*call.args, **call.kwargs)
    for key in _WRITTEN & given.keys():
        own, theirs = library_of(given[key]), call.arguments[key]
        if own is not NUMPY and given[key] is not theirs:
            given[key][...] = _of_library(theirs, own)
            result = given[key] if result is theirs else result
    peer = "SciPy" if of_cupy is None else "CuPy"
    return peer, result if library is NUMPY else _of_library(result, library)
