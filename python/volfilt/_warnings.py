"""Warnings, placed at the caller's own line."""

import inspect
import warnings


class FilterWarning(UserWarning):
    """The result may not be the one that was meant."""


def warn(message: str) -> None:
    level = 1
    frame = inspect.currentframe()
    while frame is not None and frame.f_globals.get("__package__") == __package__:
        level += 1
        frame = frame.f_back
    warnings.warn(message, FilterWarning, stacklevel=level)
