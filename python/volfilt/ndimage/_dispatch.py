"""Decides whether a call runs on our kernels."""

import contextvars
import enum
import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, ParamSpec, TypeVar

import numpy as np

from .._libraries import library_of
from .._pictures import refuse_image
from ._peers import call_peer, scipy_function

P = ParamSpec("P")
T = TypeVar("T")

_log = logging.getLogger("volfilt.ndimage")
_WENT = "%s went to %s, because %s"

# Up to these many voxels, SciPy is done before our kernels have started.
FEW = 1 << 13
FEW_IF_QUICK = 1 << 15

ON_KERNELS: dict[str, Callable[..., Any]] = {}


class Unsupported(Exception):
    """Says why a call is not for our kernels."""


def require(condition: object, otherwise: str) -> None:
    if not condition:
        raise Unsupported(otherwise)


def valid(condition: object) -> None:
    """For what SciPy refuses. It then gets the call, and raises its own error."""
    if not condition:
        raise ValueError("SciPy takes no such arguments")


class Policy(enum.Enum):
    QUICKEST = enum.auto()
    EAGER = enum.auto()  # Our kernels take small arrays too.
    STRICT = enum.auto()


_policy = contextvars.ContextVar("policy", default=Policy.QUICKEST)


@contextmanager
def following(policy: Policy) -> Iterator[None]:
    token = _policy.set(policy)
    try:
        yield
    finally:
        _policy.reset(token)


@contextmanager
def strict() -> Iterator[None]:
    """In this thread, a call that would go to SciPy or CuPy raises NotImplementedError.

    Arrays of any size then run on our kernels.
    """
    with following(Policy.STRICT):
        yield


def _hand_over(name: str, why: str, arguments: Any, keywords: Any) -> Any:
    for given in (*arguments, *keywords.values()):
        refuse_image(given, "volfilt.ndimage takes arrays, as SciPy does")
    if _policy.get() is Policy.STRICT:
        raise NotImplementedError(f"{name} does not run on volfilt's kernels, because {why}")
    peer, result = call_peer(name, arguments, keywords)
    _log.info(_WENT, name, peer, why)
    return result


def _named(function: Callable[P, T], name: str) -> Callable[P, T]:
    theirs = scipy_function(name)
    function.__name__ = function.__qualname__ = name
    function.__module__ = "volfilt.ndimage"
    function.__doc__ = theirs.__doc__
    function.__dict__["__wrapped__"] = theirs
    return function


def from_peer(name: str) -> Callable[..., Any]:
    def function(*arguments: Any, **keywords: Any) -> Any:
        return _hand_over(name, "volfilt has no kernel for it", arguments, keywords)

    return _named(function, name)


def _voxels(input: Any, *_: Any, **__: Any) -> float:
    return float(input.size)


def drop_in(
    few: int = FEW, voxels: Callable[..., float] = _voxels
) -> Callable[[Callable[P, T]], Callable[P, T]]:
    """For a function that changes no argument until it is sure to finish.

    `voxels` takes its arguments, and says quickly how much work they are.
    """

    def decorate(ours: Callable[P, T]) -> Callable[P, T]:
        name = ours.__name__
        theirs = scipy_function(name)
        ON_KERNELS[name] = ours

        def function(*arguments: Any, **keywords: Any) -> Any:
            if arguments and isinstance(arguments[0], (list, tuple)):
                arguments = (np.asarray(arguments[0]), *arguments[1:])
            array = arguments[0] if arguments else keywords.get("input")
            may_be_small = type(array) is np.ndarray and _policy.get() is Policy.QUICKEST
            try:
                if not (may_be_small and voxels(*arguments, **keywords) <= few):
                    with library_of(array).scope():
                        return ours(*arguments, **keywords)
                fault = None
            except (Unsupported, ArithmeticError, IndexError, TypeError, ValueError) as error:
                fault = error
            if fault is None:
                _log.info(_WENT, name, "SciPy", "it is as quick there")
                return theirs(*arguments, **keywords)
            if _policy.get() is Policy.STRICT and not isinstance(fault, Unsupported):
                call_peer(name, arguments, keywords)  # An error of its own comes first.
            return _hand_over(name, str(fault), arguments, keywords)

        return _named(function, name)

    return decorate
