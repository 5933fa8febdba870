"""How a step's parameters reach the engine, whose catalogue reads and checks their values."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import numpy as np

from . import _arguments, _engine, _transforms
from ._engine import Form
from ._side_volumes import SideVolumes
from ._volume import Volume


class Step(ABC):
    """A filter and its parameters. They are checked when it runs."""

    @property
    @abstractmethod
    def _function(self) -> str:
        """The name of its function."""


def is_number(value: Any) -> bool:
    """Whether an operand is one, and not a volume."""
    return bool(value.ndim == 0) if hasattr(value, "ndim") else not np.iterable(value)


def _number(value: Any, name: str) -> str:
    return repr(_arguments.number(value, name))


def _numbers(values: Any, name: str) -> str:
    return ",".join(map(repr, _arguments.numbers(values, name)))


def _counts(values: Any, name: str, _: SideVolumes) -> str:
    given = _arguments.one_or_several(values, name, _arguments.count)
    return ",".join(map(str, given if isinstance(given, tuple) else [given]))


def _taps(rows: Any, name: str, sides: SideVolumes) -> list[str]:
    if not np.iterable(rows):
        raise TypeError("taps must hold a list of weights, or None, for each axis")
    lists = [
        "" if row is None else _numbers(_arguments.weights(row, "each axis's taps", 1), name)
        for row in rows
    ]
    return sides.volume.xyz(lists, name, "")


def _labels(values: Any, name: str, _: SideVolumes) -> str:
    return ",".join(
        str(_arguments.label(each, name)) for each in (values if np.iterable(values) else [values])
    )


def _label_changes(changes: Any, name: str, _: SideVolumes) -> str:
    if not isinstance(changes, Mapping):
        raise TypeError(f"{name} must be a dict such as {{1: 5}}, not {type(changes).__name__}")
    return ",".join(
        f"{_arguments.label(old, name)}:{_arguments.label(new, name)}"
        for old, new in changes.items()
    )


def _band(value: Any, name: str, sides: SideVolumes) -> str:
    return "A" * len(sides.volume.axes) if _arguments.word(value, name) == "all" else value


def _for_each_axis(read: Callable[[Any, str], object]) -> Callable[..., list[str]]:
    def convert(values: Any, name: str, sides: SideVolumes) -> list[str]:
        given = _arguments.one_or_several(values, name, read)
        return [str(value) for value in sides.volume.per_axis(given, name, "")]

    return convert


_CONVERTERS: dict[Form, Callable[[Any, str, SideVolumes], object]] = {
    Form.FLAG: lambda value, name, _: _arguments.flag(value, name),
    Form.NUMBER: lambda value, name, _: _number(value, name),
    Form.COUNT: lambda value, name, _: str(_arguments.count(value, name)),
    Form.NUMBERS: lambda value, name, _: _numbers(value, name),
    Form.CHOICE: lambda value, name, _: _arguments.word(value, name),
    Form.LENGTHS: _for_each_axis(_arguments.length),
    Form.INDICES: _for_each_axis(_arguments.count),
    Form.TAPS: _taps,
    Form.LETTERS: lambda value, name, sides: sides.volume.sides_to_reach(value, name),
    Form.MASK: lambda value, name, sides: sides.image(value, name),
    Form.MASK_TO_READ: lambda value, name, sides: sides.image_to_read(value, name),
    Form.OPERAND: lambda value, name, sides: (
        _number(value, name)
        if is_number(value) or isinstance(value, str)
        else sides.image(value, name)
    ),
    Form.KERNEL: lambda value, _, sides: sides.kernel(value),
    Form.FIELD: lambda value, _, sides: sides.field(value),
    Form.GRID: lambda value, name, sides: sides.grid(value, name),
    Form.TRANSFORMS: _transforms.for_engine,
    Form.VOLUME: lambda value, name, _: value if isinstance(value, str) else _number(value, name),
    Form.AXIS: lambda value, name, sides: sides.volume.letter_of(value, name),
    Form.LABELS: _labels,
    Form.LABEL_CHANGES: _label_changes,
    Form.COUNTS: _counts,
    Form.WORD: lambda value, name, _: _arguments.word(value, name),
    Form.BAND: _band,
    Form.OUTPUT: lambda value, name, sides: sides.output(value, name),
}

# A default of these forms depends on the array's axes, so it is passed like any other value.
_BY_AXES = (Form.LETTERS,)
_NO_DEFAULT = object()

_LISTINGS = {listing.function: listing for listing in _engine.catalogue()}
_PARAMETERS = {
    name: [
        (each.keyword, each, _CONVERTERS[each.form], each.form in _BY_AXES)
        for each in listing.parameters
        if each.use != _engine.Use.ONLY_WITH_FILES
    ]
    for name, listing in _LISTINGS.items()
}


def parameters_of(step: Step) -> list[_engine.Parameter]:
    return [parameter for _, parameter, _, _ in _PARAMETERS[step._function]]


def keywords_of(steps: Iterable[Step]) -> set[str]:
    return {parameter.keyword for step in steps for parameter in parameters_of(step)}


def draft_of(
    steps: Iterable[Step], volume: Volume, dtype: str, sides: SideVolumes
) -> _engine.Draft:
    """Makes each step for what the one before it gives."""
    draft = sides.draft = volume.draft(sides.shape, dtype)
    for step in steps:
        if sides.parts:
            raise ValueError("a step that gives several results must be the last")
        given = []
        sides.regrids = step._function == "resample" or getattr(step, "like", None) is not None
        for keyword, parameter, convert, by_axes in _PARAMETERS[step._function]:
            value = getattr(step, keyword)
            if by_axes or value is not getattr(type(step), keyword, _NO_DEFAULT):
                given.append((parameter, convert(sides.given(value), keyword, sides)))
        listing = _LISTINGS[step._function]
        parts = _engine.parts_of(listing, given) if listing.has_parts else ()
        draft.add(listing, given, sides.make_parts(parts) if parts else ())
    return draft
