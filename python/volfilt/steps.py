"""The filters as values, which `volfilt.run` chains.

    run(ct, [Median(1), Gaussian(1.5), GradientMagnitude()], spacing=(2.5, 0.7, 0.7))

Each takes the parameters of the function of its name, which documents them.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _engine
from ._arguments import count, flag, number, numbers, weights, word
from ._side_volumes import SideVolumes
from ._volume import Volume
from ._warnings import warn

Boundary: TypeAlias = Literal["clamp", "zero", "wrap", "reflect", "mirror"]
GaussianMethod: TypeAlias = Literal["discrete", "sampled", "itk", "recursive"]
ConvolveMethod: TypeAlias = Literal["auto", "direct", "fft"]
Shape: TypeAlias = Literal["box", "ball"]
Interpolation: TypeAlias = Literal["linear", "nearest"]

_RECURSION = "a recursive Gaussian carries each voxel along its whole line"


class Step(ABC):
    """A filter and its parameters. They are checked when it runs."""

    _why_whole: ClassVar[str] = ""  # For one that cannot work in chunks.

    @property
    def _name(self) -> str:
        """That of its function."""
        return re.sub("(?<=.)(?=[A-Z])", "_", type(self).__name__).lower()

    @abstractmethod
    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step: ...


def make_all(steps: Iterable[Step], volume: Volume, sides: SideVolumes) -> list[_engine.Step]:
    made = [step._make(volume, sides) for step in steps]
    for step in made:
        for message in step.warnings:
            warn(message)
    return made


@dataclass(eq=False)
class Gaussian(Step):
    """See `volfilt.gaussian`."""

    sigma: ArrayLike | None = None
    _: KW_ONLY
    fwhm: ArrayLike | None = None
    method: GaussianMethod | None = None
    boundary: Boundary = "clamp"
    mask: Any = None
    ignore_nan: bool = False

    _why_whole = f'{_RECURSION}, which method="discrete" does not'

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        if (self.sigma is None) == (self.fwhm is None):
            raise TypeError("give either sigma or fwhm")
        name = "sigma" if self.fwhm is None else "fwhm"
        return _engine.gaussian(
            volume.grid,
            volume.lengths(getattr(self, name), name),
            self.fwhm is not None,
            None if self.method is None else word(self.method, "method"),
            word(self.boundary, "boundary"),
            None if self.mask is None else sides.mask(self.mask),
            flag(self.ignore_nan, "ignore_nan"),
        )


@dataclass(eq=False)
class Separable(Step):
    """See `volfilt.separable`."""

    taps: Sequence[ArrayLike | None]
    _: KW_ONLY
    normalize: bool = False
    boundary: Boundary = "clamp"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        if not np.iterable(self.taps):
            raise TypeError("taps must hold a list of weights, or None, for each axis")
        taps: list[list[float]] = [
            [] if row is None else weights(row, "each axis's taps", 1).tolist() for row in self.taps
        ]
        return _engine.separable(
            volume.xyz(taps, "taps", []),
            flag(self.normalize, "normalize"),
            word(self.boundary, "boundary"),
        )


@dataclass(eq=False)
class Convolve(Step):
    """See `volfilt.convolve`."""

    kernel: ArrayLike
    _: KW_ONLY
    normalize: bool = False
    method: ConvolveMethod = "auto"
    boundary: Boundary = "clamp"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.convolve(
            volume.kernel(self.kernel),
            flag(self.normalize, "normalize"),
            word(self.boundary, "boundary"),
            word(self.method, "method"),
        )


@dataclass(eq=False)
class Mean(Step):
    """See `volfilt.mean`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    boundary: Boundary = "clamp"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        radius = volume.lengths(self.radius, "radius")
        return _engine.mean(volume.grid, radius, word(self.boundary, "boundary"))


@dataclass(eq=False)
class Median(Step):
    """See `volfilt.median`."""

    radius: ArrayLike = 1

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.median(volume.grid, volume.lengths(self.radius, "radius"))


@dataclass(eq=False)
class _Morphology(Step):
    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"

    def _arguments(self, volume: Volume) -> tuple[_engine.Grid, list[float | str], str]:
        return volume.grid, volume.lengths(self.radius, "radius"), word(self.shape, "shape")


class Dilate(_Morphology):
    """See `volfilt.dilate`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.dilate(*self._arguments(volume))


class Erode(_Morphology):
    """See `volfilt.erode`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.erode(*self._arguments(volume))


class Open(_Morphology):
    """See `volfilt.open`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.open(*self._arguments(volume))


class Close(_Morphology):
    """See `volfilt.close`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.close(*self._arguments(volume))


@dataclass(eq=False)
class _Derivative(Step):
    sigma: ArrayLike = 0
    _: KW_ONLY
    boundary: Boundary = "clamp"

    def _arguments(self, volume: Volume) -> tuple[_engine.Grid, list[float | str], str]:
        return volume.grid, volume.lengths(self.sigma, "sigma"), word(self.boundary, "boundary")


class GradientMagnitude(_Derivative):
    """See `volfilt.gradient_magnitude`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.gradient_magnitude(*self._arguments(volume))


class Laplacian(_Derivative):
    """See `volfilt.laplacian`."""

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.laplacian(*self._arguments(volume))


@dataclass(eq=False)
class Unsharp(Step):
    """See `volfilt.unsharp`."""

    sigma: ArrayLike = 1
    _: KW_ONLY
    amount: float = 0.5
    threshold: float = 0

    _why_whole = _RECURSION

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.unsharp(
            volume.grid,
            volume.lengths(self.sigma, "sigma"),
            number(self.amount, "amount"),
            number(self.threshold, "threshold"),
        )


@dataclass(eq=False)
class Bilateral(Step):
    """See `volfilt.bilateral`."""

    sigma: ArrayLike
    range_sigma: float

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        sigma = volume.lengths(self.sigma, "sigma")
        return _engine.bilateral(volume.grid, sigma, number(self.range_sigma, "range_sigma"))


@dataclass(eq=False)
class Diffusion(Step):
    """See `volfilt.diffusion`."""

    iterations: int = 5
    _: KW_ONLY
    conductance: float = 1
    time_step: float | None = None

    _why_whole = "each iteration scales the conductance by the volume's mean gradient"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.diffusion(
            volume.grid,
            count(self.iterations, "iterations"),
            number(self.conductance, "conductance"),
            None if self.time_step is None else number(self.time_step, "time_step"),
        )


@dataclass(eq=False)
class Vesselness(Step):
    """See `volfilt.vesselness`."""

    sigmas: ArrayLike = (1, 2, 4)
    _: KW_ONLY
    alpha: float = 0.5
    beta: float = 0.5
    gamma: float = 5
    dark: bool = False

    _why_whole = _RECURSION

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.vesselness(
            volume.grid,
            numbers(self.sigmas, "sigmas"),
            number(self.alpha, "alpha"),
            number(self.beta, "beta"),
            number(self.gamma, "gamma"),
            flag(self.dark, "dark"),
        )


@dataclass(eq=False)
class Deconvolve(Step):
    """See `volfilt.deconvolve`."""

    kernel: ArrayLike
    iterations: int = 10
    _: KW_ONLY
    normalize: bool = False
    boundary: Boundary = "clamp"

    _why_whole = "its iteration is circular on the padded volume"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        return _engine.deconvolve(
            volume.grid,
            volume.kernel(self.kernel),
            count(self.iterations, "iterations"),
            flag(self.normalize, "normalize"),
            word(self.boundary, "boundary"),
        )


@dataclass(eq=False)
class Warp(Step):
    """See `volfilt.warp`."""

    field: Any
    _: KW_ONLY
    interpolation: Interpolation = "linear"

    _why_whole = "a displacement can point at any voxel"

    def _make(self, volume: Volume, sides: SideVolumes) -> _engine.Step:
        components = [*volume.places, *range(len(volume.places), 3)]
        interpolation = word(self.interpolation, "interpolation")
        return _engine.warp(volume.grid, sides.field(self.field), components, interpolation)
