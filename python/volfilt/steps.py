"""The filters as values, which `volfilt.run` chains.

    run(ct, [Median(1), Gaussian(1.5), GradientMagnitude()], spacing=(2.5, 0.7, 0.7))

Each takes the parameters of the function of its name, which documents them.
"""

# scripts/generate writes this file from the catalogue in volumes/catalogue.

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, Literal, TypeAlias

from numpy.typing import ArrayLike

from ._step import Step

__all__ = [
    "N4",
    "Add",
    "ApplyMask",
    "Bilateral",
    "Boundary",
    "Clip",
    "Close",
    "Components",
    "Convolve",
    "ConvolveMethod",
    "Crop",
    "Deconvolve",
    "Diffusion",
    "Dilate",
    "Distance",
    "Divide",
    "Erode",
    "FillHoles",
    "Gabor",
    "Gaussian",
    "GaussianMethod",
    "GradientMagnitude",
    "Interpolation",
    "KeepLargest",
    "Laplacian",
    "LaplacianOfGaussian",
    "Laws",
    "Margin",
    "Mean",
    "Median",
    "Multiply",
    "Nlmeans",
    "Normalize",
    "NormalizeMethod",
    "Open",
    "Pad",
    "Pool",
    "Rank",
    "Relabel",
    "RemoveSmall",
    "Reorient",
    "Resample",
    "Separable",
    "Shape",
    "Step",
    "Subtract",
    "Threshold",
    "Units",
    "Unsharp",
    "Vesselness",
    "Warp",
    "Wavelet",
]

GaussianMethod: TypeAlias = Literal["discrete", "sampled", "itk", "recursive"]
Boundary: TypeAlias = Literal["clamp", "zero", "wrap", "reflect", "mirror"]
Shape: TypeAlias = Literal["box", "ball", "cross"]
Units: TypeAlias = Literal["mm", "vox"]
Pool: TypeAlias = Literal["mean", "max"]
ConvolveMethod: TypeAlias = Literal["auto", "direct", "fft"]
Interpolation: TypeAlias = Literal["linear", "nearest", "cubic", "sinc", "label"]
NormalizeMethod: TypeAlias = Literal["zscore", "range"]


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
    order: ArrayLike | None = None

    _function = "gaussian"


@dataclass(eq=False)
class Mean(Step):
    """See `volfilt.mean`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    boundary: Boundary = "clamp"

    _function = "mean"


@dataclass(eq=False)
class Median(Step):
    """See `volfilt.median`."""

    radius: ArrayLike = 1

    _function = "median"


@dataclass(eq=False)
class Rank(Step):
    """See `volfilt.rank`."""

    percentile: float
    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"

    _function = "rank"


@dataclass(eq=False)
class Bilateral(Step):
    """See `volfilt.bilateral`."""

    sigma: ArrayLike
    range_sigma: float

    _function = "bilateral"


@dataclass(eq=False)
class Nlmeans(Step):
    """See `volfilt.nlmeans`."""

    noise: Any = None
    _: KW_ONLY
    rician: bool = False
    patch_radius: ArrayLike = 1
    search_radius: ArrayLike = 2
    mask: Any = None

    _function = "nlmeans"


@dataclass(eq=False)
class Diffusion(Step):
    """See `volfilt.diffusion`."""

    iterations: int = 5
    _: KW_ONLY
    conductance: float = 1
    time_step: float | None = None
    typical_gradient: float | None = None

    _function = "diffusion"


@dataclass(eq=False)
class GradientMagnitude(Step):
    """See `volfilt.gradient_magnitude`."""

    sigma: ArrayLike = 0
    _: KW_ONLY
    boundary: Boundary = "clamp"

    _function = "gradient_magnitude"


@dataclass(eq=False)
class Laplacian(Step):
    """See `volfilt.laplacian`."""

    sigma: ArrayLike = 0
    _: KW_ONLY
    boundary: Boundary = "clamp"

    _function = "laplacian"


@dataclass(eq=False)
class Unsharp(Step):
    """See `volfilt.unsharp`."""

    sigma: ArrayLike = 1
    _: KW_ONLY
    amount: float = 0.5
    threshold: float = 0

    _function = "unsharp"


@dataclass(eq=False)
class Vesselness(Step):
    """See `volfilt.vesselness`."""

    sigmas: ArrayLike = (1, 2, 4)
    _: KW_ONLY
    alpha: float = 0.5
    beta: float = 0.5
    gamma: float = 5
    dark: bool = False

    _function = "vesselness"


@dataclass(eq=False)
class LaplacianOfGaussian(Step):
    """See `volfilt.laplacian_of_gaussian`."""

    sigma: ArrayLike
    _: KW_ONLY
    cutoff: float = 4
    units: Units = "mm"
    scale_normalize: bool = False
    riesz: ArrayLike | None = None
    boundary: Boundary = "clamp"

    _function = "laplacian_of_gaussian"


@dataclass(eq=False)
class Laws(Step):
    """See `volfilt.laws`."""

    kernel: str
    _: KW_ONLY
    pool: Pool | None = None
    energy_radius: ArrayLike | None = None
    boundary: Boundary = "clamp"

    _function = "laws"


@dataclass(eq=False)
class Gabor(Step):
    """See `volfilt.gabor`."""

    sigma: ArrayLike
    wavelength: ArrayLike
    _: KW_ONLY
    aspect: float = 1
    angle: float | None = None
    angle_step: float | None = None
    planes: int = 1
    pool: Pool = "mean"
    boundary: Boundary = "clamp"

    _function = "gabor"


@dataclass(eq=False)
class Wavelet(Step):
    """See `volfilt.wavelet`."""

    family: str
    band: str | None = None
    _: KW_ONLY
    level: int = 1
    pool: Pool | None = None
    riesz: ArrayLike | None = None
    boundary: Boundary = "clamp"

    _function = "wavelet"


@dataclass(eq=False)
class Dilate(Step):
    """See `volfilt.dilate`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"
    iterations: int = 1

    _function = "dilate"


@dataclass(eq=False)
class Erode(Step):
    """See `volfilt.erode`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"
    iterations: int = 1

    _function = "erode"


@dataclass(eq=False)
class Open(Step):
    """See `volfilt.open`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"
    iterations: int = 1

    _function = "open"


@dataclass(eq=False)
class Close(Step):
    """See `volfilt.close`."""

    radius: ArrayLike = 1
    _: KW_ONLY
    shape: Shape = "box"
    iterations: int = 1

    _function = "close"


@dataclass(eq=False)
class Separable(Step):
    """See `volfilt.separable`."""

    taps: Sequence[ArrayLike | None]
    _: KW_ONLY
    normalize: bool = False
    boundary: Boundary = "clamp"

    _function = "separable"


@dataclass(eq=False)
class Convolve(Step):
    """See `volfilt.convolve`."""

    kernel: ArrayLike
    _: KW_ONLY
    normalize: bool = False
    method: ConvolveMethod = "auto"
    boundary: Boundary = "clamp"

    _function = "convolve"


@dataclass(eq=False)
class Deconvolve(Step):
    """See `volfilt.deconvolve`."""

    kernel: ArrayLike
    iterations: int = 10
    _: KW_ONLY
    normalize: bool = False
    boundary: Boundary = "clamp"

    _function = "deconvolve"


@dataclass(eq=False)
class N4(Step):
    """See `volfilt.n4`."""

    _: KW_ONLY
    mask: Any = None
    shrink: int = 4
    iterations: int | Sequence[int] = (50, 50, 50, 50)
    tolerance: float = 0
    spline_distance: float | None = None
    bias_field: Any = None

    _function = "n4"


@dataclass(eq=False)
class Resample(Step):
    """See `volfilt.resample`."""

    _: KW_ONLY
    new_spacing: ArrayLike | None = None
    shape: ArrayLike | None = None
    like: Any = None
    transform: Any = None
    interpolation: Interpolation | None = None
    antialias: bool = False
    fill: float = 0
    boundary: Boundary = "clamp"

    _function = "resample"


@dataclass(eq=False)
class Warp(Step):
    """See `volfilt.warp`."""

    field: Any
    _: KW_ONLY
    interpolation: Interpolation = "linear"
    fill: float = 0
    like: Any = None

    _function = "warp"


@dataclass(eq=False)
class Threshold(Step):
    """See `volfilt.threshold`."""

    min: float | None = None
    max: float | None = None
    _: KW_ONLY
    otsu: bool = False

    _function = "threshold"


@dataclass(eq=False)
class Clip(Step):
    """See `volfilt.clip`."""

    min: float | None = None
    max: float | None = None
    _: KW_ONLY
    percentiles: ArrayLike | None = None
    mask: Any = None

    _function = "clip"


@dataclass(eq=False)
class Normalize(Step):
    """See `volfilt.normalize`."""

    method: NormalizeMethod = "zscore"
    _: KW_ONLY
    mask: Any = None

    _function = "normalize"


@dataclass(eq=False)
class Add(Step):
    """See `volfilt.add`."""

    with_: Any

    _function = "add"


@dataclass(eq=False)
class Subtract(Step):
    """See `volfilt.subtract`."""

    with_: Any

    _function = "subtract"


@dataclass(eq=False)
class Multiply(Step):
    """See `volfilt.multiply`."""

    with_: Any

    _function = "multiply"


@dataclass(eq=False)
class Divide(Step):
    """See `volfilt.divide`."""

    with_: Any

    _function = "divide"


@dataclass(eq=False)
class ApplyMask(Step):
    """See `volfilt.apply_mask`."""

    mask: Any
    _: KW_ONLY
    fill: float = 0

    _function = "apply_mask"


@dataclass(eq=False)
class Crop(Step):
    """See `volfilt.crop`."""

    mask: Any = None
    _: KW_ONLY
    margin: ArrayLike | None = None
    start: ArrayLike | None = None
    size: ArrayLike | None = None

    _function = "crop"


@dataclass(eq=False)
class Pad(Step):
    """See `volfilt.pad`."""

    by: ArrayLike
    _: KW_ONLY
    fill: float | None = None
    boundary: Boundary | None = None

    _function = "pad"


@dataclass(eq=False)
class Reorient(Step):
    """See `volfilt.reorient`."""

    to: str | Sequence[str] = "RAS"

    _function = "reorient"


@dataclass(eq=False)
class Distance(Step):
    """See `volfilt.distance`."""

    _: KW_ONLY
    inside: bool = False
    signed: bool = False

    _function = "distance"


@dataclass(eq=False)
class Margin(Step):
    """See `volfilt.margin`."""

    by: ArrayLike

    _function = "margin"


@dataclass(eq=False)
class Components(Step):
    """See `volfilt.components`."""

    _: KW_ONLY
    connectivity: int = 6

    _function = "components"


@dataclass(eq=False)
class KeepLargest(Step):
    """See `volfilt.keep_largest`."""

    count: int = 1
    _: KW_ONLY
    connectivity: int = 6

    _function = "keep_largest"


@dataclass(eq=False)
class RemoveSmall(Step):
    """See `volfilt.remove_small`."""

    volume: float | str
    _: KW_ONLY
    connectivity: int = 6

    _function = "remove_small"


@dataclass(eq=False)
class FillHoles(Step):
    """See `volfilt.fill_holes`."""

    _: KW_ONLY
    connectivity: int = 6
    per_slice: int | None = None

    _function = "fill_holes"


@dataclass(eq=False)
class Relabel(Step):
    """See `volfilt.relabel`."""

    _: KW_ONLY
    keep: int | Iterable[int] | None = None
    map: Mapping[int, int] | None = None

    _function = "relabel"
