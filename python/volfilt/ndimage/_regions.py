"""SciPy's `input`, `labels` and `index`, and the totals of each region that they name."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engine import ndimage as kernels
from .._libraries import NUMPY, library_of, on_host
from ._arrays import Output, array_of, dtype_name, packed
from ._chain import Chain
from ._dispatch import require

Table = NDArray[np.float64]

_EXACT = 2**53
_USUAL_LABELS = 1 << 20


def _broadcast(array: Any, shape: tuple[int, ...]) -> Any:
    if tuple(array.shape) == shape:
        return array
    return array.expand(shape) if hasattr(array, "expand") else np.broadcast_to(array, shape)


def _volume(array: Any) -> Any:
    array = packed(array)
    return array.reshape(-1, *array.shape[-2:]) if array.ndim > 3 else array


class Regions:
    """A table has a row for every label from the least that is wanted to the greatest.

    Attributes:
        is_single: Whether SciPy gives a scalar, for one region.
        rows: Those that are wanted, in the shape of `index`.
    """

    def __init__(self, input: Any, labels: Any, index: Any) -> None:
        self.library = library = library_of(input)
        values = library.as_numbers(array_of(input))
        names = values if labels is None else library.as_numbers(array_of(labels, library))
        self.shape = np.broadcast_shapes(values.shape, names.shape)
        require(self.shape == values.shape, "the labels are larger than the input")
        self.dtype = dtype_name(values.dtype)
        self.values = _volume(values)
        self.labels = self.values if labels is None else _volume(_broadcast(names, self.shape))

        self.is_single = labels is None or index is None or np.isscalar(index)
        self._pick = kernels.Pick.ALL if labels is None else kernels.Pick.POSITIVE
        self.first, self.count, self.rows = 0, 1, np.zeros((), np.int64)
        if labels is not None and index is not None:
            wanted = on_host(index)
            require(wanted.size > 0 and (wanted.ndim > 0 or self.is_single), "index is no list")
            is_whole = wanted.dtype.kind in "iub" or (wanted == np.trunc(wanted)).all()
            self._pick, self.first, last = kernels.Pick.RANGE, wanted.min(), wanted.max()
            require(is_whole and self.first > -_EXACT and last < _EXACT, "index is not whole")
            self.first = int(self.first)
            self.count, self.rows = int(last) - self.first + 1, wanted.astype(np.int64) - self.first
            require(self.count <= max(math.prod(self.shape), _USUAL_LABELS), "index is too sparse")

    def totals(
        self, of: kernels.Of, columns: int, constants: Table | None = None, bins: int = 1
    ) -> Table:
        export = self.library.export
        chain = Chain(self.labels, range(self.labels.ndim))
        numbers = None if constants is None else self.library.adopt(np.ascontiguousarray(constants))
        # Of equal extremes in several regions, SciPy's sort leaves the last maximum.
        kernels.totals(
            chain.draft, of, self._pick, self.first, self.count, bins, not self.is_single,
            export(self.values, "input"), None if numbers is None else export(numbers, "constants"),
        )  # fmt: skip
        shape = (1,) * (self.labels.ndim - 1) + (self.count * columns * bins,)
        table = on_host(chain.run(Output("float64", self.labels, shape)))
        return table.reshape(self.count, columns * bins)

    def extremes(self) -> Table:
        """The least and the greatest in each row, which for no voxels are in the wrong order."""
        table = self.totals(kernels.Of.EXTREMES, 3)
        require(not (table[self.rows, 2] > 0).any(), "a region holds NaN")
        ends = table[:, :2] * [-1, 1]
        is_exact = self.dtype not in ("int64", "uint64") or (table[:, :2] < _EXACT).all()
        require(is_exact, "float64 does not hold its values")
        return ends

    def result(self, values: Any) -> Any:
        """For the input's library, from one value for each wanted row."""
        return values[()] if self.library is NUMPY else self.library.adopt(np.asarray(values))
