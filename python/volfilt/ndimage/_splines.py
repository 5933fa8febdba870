"""Interpolates at orders 0, 1 and 3: on the engine's own kernels where they agree with SciPy."""

import math
from collections.abc import Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _engine
from .._engine import ndimage as kernels
from .._libraries import library_of
from ._arrays import Output, require_held
from ._chain import Chain
from ._dispatch import require, valid
from ._windows import beyond

Numbers = NDArray[np.float64]

# For each mode: how it moves a position, what its prefilter sees beyond the faces, and how the
# image goes on within half a voxel of them.
_MODES = {
    "constant": (kernels.Mode.CONSTANT, "mirror", "mirror"),
    "grid-constant": (kernels.Mode.GRID_CONSTANT, "mirror", "zero"),
    "grid-mirror": (kernels.Mode.REFLECT, "reflect", "reflect"),
    "grid-wrap": (kernels.Mode.GRID_WRAP, "wrap", "wrap"),
    "mirror": (kernels.Mode.MIRROR, "mirror", "mirror"),
    "nearest": (kernels.Mode.NEAREST, "reflect", "clamp"),
    "reflect": (kernels.Mode.REFLECT, "reflect", "reflect"),
    "wrap": (kernels.Mode.WRAP, "mirror", "mirror"),
}
_PADDING = 12  # What SciPy lays round an image for a mode that its prefilter lacks.
_TIE = 2.0**-30  # The engine takes a position this near to a tie for one.


def _check(order: Any, mode: Any) -> None:
    valid(isinstance(order, (int, np.integer)) and 0 <= order <= 5 and mode in _MODES)
    require(order in (0, 1, 3), f"the order is {order}")


def coefficients(array: Any, axes: Iterable[int], order: Any, mode: Any, output: Output) -> Any:
    _check(order, mode)
    require(output.is_real, "its coefficients are truncated")
    along = list(axes)
    chain = Chain(array, along)
    flags = chain.xyz([axis in along for axis in range(array.ndim)], False)
    kernels.prefilter(chain.draft, flags, beyond(_MODES[mode][1]))
    return chain.run(output)


class Positions:
    """An output at `index` lies at `shift + matrix @ (index + start)`."""

    def __init__(
        self, matrix: Numbers, shift: Numbers | None = None, start: Numbers | None = None
    ) -> None:
        self.matrix = matrix
        self.shift = np.zeros(len(matrix)) if shift is None else shift
        self.start = np.zeros(matrix.shape[1]) if start is None else start
        valid(math.isfinite(matrix.sum() + self.shift.sum() + self.start.sum()))

    def in_three_axes(self) -> "Positions":
        """The new ones come first."""
        rows, columns = self.matrix.shape
        matrix, shift, start = np.zeros((3, 3)), np.zeros(3), np.zeros(3)
        matrix[-rows:, -columns:], shift[-rows:], start[-columns:] = (
            self.matrix, self.shift, self.start,
        )  # fmt: skip
        return Positions(matrix, shift, start)

    def kept_axes(self) -> list[int]:
        """Those along which an index stays as it is, and moves no other."""
        rows, axes = self.matrix.tolist(), range(len(self.matrix))
        is_shifted = (self.shift + self.start).tolist()
        return [
            i
            for i in axes
            if not is_shifted[i] and all(rows[i][j] == rows[j][i] == (i == j) for j in axes)
        ]

    def along_axes(self, shape: Sequence[int]) -> list[Numbers] | None:
        scales = self.matrix.diagonal()
        if np.count_nonzero(self.matrix) > np.count_nonzero(scales):
            return None
        lines = zip(shape, self.start, scales, self.shift, strict=True)
        return [(np.arange(count) + start) * scale + shift for count, start, scale, shift in lines]


def _three_axes(shape: Sequence[int]) -> tuple[int, ...]:
    padded = (1, 1, *shape)
    return (math.prod(padded[:-2]), *padded[-2:])


class Spline:
    def __init__(self, order: Any, mode: Any, cval: Any, prefilter: Any) -> None:
        _check(order, mode)
        require(not np.iscomplexobj(cval), "the numbers are complex")
        self._order, self._mode, self._cval = int(order), mode, float(cval)
        self._prefilters = order == 3 and bool(prefilter)

    def at(
        self, array: Any, positions: Positions, output: Output, plane: Collection[int] | None = None
    ) -> Any:
        """With a `plane`, the other axes are left alone."""
        if len(output.shape) != array.ndim:
            require(max(len(output.shape), array.ndim) <= 3, "it has more than three axes")
            return self._in_three_axes(array, positions.in_three_axes(), None, output)
        if plane is None:
            passes_through = self._order < 3 or self._prefilters
            kept = positions.kept_axes() if passes_through else []
            plane = [a for a, n in enumerate(array.shape) if a not in kept or n != output.shape[a]]
        lines = positions.along_axes(output.shape)
        chain = Chain(array, plane)
        if lines is not None and self._suits_the_engine(chain, array.shape, lines, output):
            return self._along_axes(chain, array.shape, positions, lines, output)
        return self._anywhere(chain, array.ndim, plane, positions, None, output)

    def at_coordinates(self, array: Any, coordinates: Sequence[Any], output: Output) -> Any:
        require(array.ndim <= 3, "it has more than three axes")
        return self._in_three_axes(array, Positions(np.zeros((3, 3))), coordinates, output)

    def _in_three_axes(
        self, array: Any, positions: Positions, coordinates: Sequence[Any] | None, output: Output
    ) -> Any:
        new = 3 - array.ndim
        volume = array[(None,) * new]
        result = Output(output.dtype, array, _three_axes(output.shape))
        axes = range(new, 3)
        made = self._anywhere(Chain(volume, axes), 3, axes, positions, coordinates, result)
        return output.holding(made.reshape(output.shape))

    def _suits_the_engine(
        self, chain: Chain, shape: Sequence[int], lines: list[Numbers], output: Output
    ) -> bool:
        if self._order == 0:
            rounds_alike = all((np.floor(x + 0.5) == np.floor(x + 0.5 + _TIE)).all() for x in lines)
            is_exact = output.dtype == chain.dtype and rounds_alike
        else:
            # Many linear results lie halfway between integers, where the last bit decides.
            is_exact = output.is_real if self._order == 1 else self._prefilters
        margin = 0.5 - 2 * _TIE
        if self._mode == "wrap" or (self._mode == "grid-constant" and self._cval != 0):
            margin = 0 if self._mode == "wrap" or self._order < 3 else -math.inf
        ends = [
            (min(x[0], x[-1]), max(x[0], x[-1]) - n + 1) for x, n in zip(lines, shape, strict=True)
        ]
        is_near = self._mode == "constant" or all(-margin <= a and b <= margin for a, b in ends)
        return is_exact and is_near and (self._order == 0 or output.dtype != "bool")

    def _along_axes(
        self, chain: Chain, shape: Sequence[int], positions: Positions, lines: list[Numbers],
        output: Output,
    ) -> Any:  # fmt: skip
        if self._order == 3 and not output.is_real:
            kernels.convert(chain.draft, "float64")
        outside = [(x < 0) | (x > n - 1) for x, n in zip(lines, shape, strict=True)]
        reads_beyond = self._order == 3 or (
            self._mode != "constant" and any(each.any() for each in outside)
        )
        kernels.resample_along_axes(
            chain.draft,
            chain.xyz(positions.matrix.diagonal().tolist(), 1),
            chain.xyz([float(x[0]) for x in lines], 0),
            chain.xyz(output.shape, 1),
            self._order,
            beyond(_MODES[self._mode][2] if reads_beyond else "clamp"),
        )
        result = chain.run(output)
        for axis, is_outside in enumerate(outside if self._mode == "constant" else []):
            within = np.flatnonzero(~is_outside)
            first, end = (int(within[0]), int(within[-1]) + 1) if len(within) else (0, 0)
            for start, stop in ((0, first), (end, len(is_outside))):
                if start < stop:
                    result[(slice(None),) * axis + (slice(start, stop),)] = self._fill(output)
        return result

    def _fill(self, output: Output) -> float:
        if output.is_real:
            return self._cval
        if output.dtype == "bool":
            return abs(self._cval) >= 1
        if math.isnan(self._cval):
            return 0
        limits = np.iinfo(output.dtype)
        return int(min(max(self._cval + math.copysign(0.5, self._cval), limits.min), limits.max))

    def _anywhere(
        self, chain: Chain, ndim: int, axes: Collection[int], positions: Positions,
        coordinates: Sequence[Any] | None, output: Output,
    ) -> Any:  # fmt: skip
        require(self._order < 3 or output.dtype != "bool", "a cubic result is truncated to bool")
        mode, boundary, extension = _MODES[self._mode]
        filtered = chain.xyz([axis in axes for axis in range(ndim)], False)
        shift = chain.xyz(positions.shift.tolist(), 0.0)
        if self._prefilters:
            source = "uint8" if chain.dtype == "bool" else chain.dtype
            wanted = output.dtype if output.is_real else "float64"
            kernels.convert(chain.draft, _engine.arithmetic_dtype(source, wanted))
            if self._mode in ("nearest", "grid-constant"):
                require_held(self._cval if extension == "zero" else 0, chain.dtype)
                margins = [_PADDING * flag for flag in filtered]
                kernels.pad(chain.draft, margins, beyond(extension, self._cval))
                shift = [a + b for a, b in zip(shift, margins, strict=True)]
            kernels.prefilter(chain.draft, filtered, beyond(boundary))
        given = [library_of(x).export(x, "coordinates") for x in reversed(coordinates or [])]
        kernels.interpolate(
            chain.draft,
            self._order,
            mode,
            self._cval,
            chain.xyz([chain.xyz(row, 0.0) for row in positions.matrix.tolist()], [0.0] * 3),
            shift,
            chain.xyz(positions.start.tolist(), 0.0),
            [not flag for flag in filtered],
            [*given, None, None, None][:3],
            chain.xyz(output.shape, 1),
            output.dtype,
        )
        return chain.run(output)
