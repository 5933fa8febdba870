"""Tells type checkers that a filter's result is of its input's library, but not of its dtype."""

from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, overload

from numpy.typing import NDArray

P = ParamSpec("P")
Array = TypeVar("Array")


class Filter(Protocol[P]):
    @overload
    def __call__(self, array: NDArray[Any], /, *args: P.args, **kw: P.kwargs) -> NDArray[Any]: ...
    @overload
    def __call__(self, array: Array, /, *args: P.args, **kw: P.kwargs) -> Array: ...


def array_to_array(function: Callable[Concatenate[Any, P], Any]) -> Filter[P]:
    return function
