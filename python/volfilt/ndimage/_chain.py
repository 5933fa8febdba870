"""Operations of the engine, on an array's axes."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _engine
from .._copies import direct_target, repacked
from .._libraries import library_of, with_room
from ._arrays import Output, dtype_name
from ._dispatch import require

T = TypeVar("T")

_log = logging.getLogger("volfilt")


class Chain:
    """The engine's x is always the last of the three axes, since SciPy's order of sums counts.

    Attributes:
        order: The axes that are filtered, and as many of the last others as make three, as x, y, z.
    """

    def __init__(self, array: Any, axes: Iterable[int]) -> None:
        filtered = set(axes)
        require(len(filtered) <= 3, "it filters more than three axes")
        others = [axis for axis in reversed(range(array.ndim)) if axis not in filtered]
        joining = 3 - len(filtered)
        self.order = tuple(sorted([*filtered, *others[:joining]], reverse=True))
        self._layout = (*self.order, *others[joining:])
        self._array = array
        self.dtype = dtype_name(array.dtype)
        self.draft = _engine.Draft(self.xyz(array.shape, 1), (1, 1, 1), self.dtype, None, (0, 1, 2))

    def xyz(self, values: Sequence[T], missing: T) -> list[T]:
        """From a value for each axis of the array."""
        return [values[axis] for axis in self.order] + [missing] * (3 - len(self.order))

    def offsets(self, rows: NDArray[np.int64]) -> NDArray[np.int64]:
        result = np.zeros((len(rows), 3), np.int64)
        result[:, : len(self.order)] = rows[:, self.order]
        return result

    def run(self, output: Output, dtype: str | None = None) -> Any:
        """`dtype` is that of the operations' result, if it is not yet the output's."""
        library, dtype = library_of(self._array), dtype or output.dtype
        source = library.export(self._array, "the input")
        if not source.lies_in(self.order, False):
            source = repacked(library, self._array, self._layout)
        result, target = output.array, None
        if result is not None and dtype == output.dtype:
            target = direct_target(library, result, self._layout, source)
        if target is None:
            result = library.empty(output.shape, dtype, self._layout)
            target = library.export(result, "the output")

        job = _engine.Job(self.draft, source, target, self.order, (0, 0, 0), (0, 0, 0))
        if (stream := library.stream()) is not None:
            with_room(job.enqueue, stream, False)
        else:
            job.checks_input = False
            report = with_room(job.run, None, 0, 0)
            _log.debug("ran on %s: %s", report.device, "; ".join(report.operations))
        return result if result is output.array else output.holding(result)
