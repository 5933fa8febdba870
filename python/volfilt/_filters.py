"""One function for each step, and `run` for a chain."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import _in_memory
from . import steps as _steps
from ._libraries import is_from
from ._options import Options, check_keywords
from ._signatures import array_to_array
from .steps import Boundary, ConvolveMethod, GaussianMethod, Interpolation, Shape, Step

if TYPE_CHECKING:
    from typing_extensions import Unpack


def _run(array: Any, steps: Sequence[Step], options: Options) -> Any:
    check_keywords(options)
    if not is_from("dask.array", "Array", array):
        return _in_memory.run(array, steps, options)
    from . import _lazy  # It imports Dask.

    return _lazy.run(array, steps, options)


@array_to_array
def run(array: Any, /, steps: Iterable[Step], **options: Unpack[Options]) -> Any:
    """Applies steps one after the other.

    The volume crosses to the GPU and back once, and nothing is rounded to an integer in between.

    Args:
        steps: Values from `volfilt.steps`, such as `[Median(1), Gaussian(1.5)]`.
    """
    chain = list(steps) if isinstance(steps, Iterable) else None
    if chain is None or not all(isinstance(step, Step) for step in chain):
        raise TypeError("steps must be a list such as [volfilt.steps.Median(1), ...]")
    return _run(array, chain, options)


@array_to_array
def gaussian(
    array: Any,
    /,
    sigma: ArrayLike | None = None,
    *,
    fwhm: ArrayLike | None = None,
    method: GaussianMethod | None = None,
    boundary: Boundary = "clamp",
    mask: Any = None,
    ignore_nan: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Blurs with a Gaussian.

    Args:
        sigma: The standard deviation in the unit of `spacing`. 0 leaves an axis alone.
        fwhm: The full width at half maximum, in place of `sigma`.
        method: "discrete" has the exact variance at any width, and is the default for `sigma`.
            "sampled" is SciPy's and SPM's kernel, and the default for `fwhm`. "itk" is ITK's.
            "recursive" is approximate and as quick at any width; it takes no option below.
        boundary: What lies beyond the faces.
        mask: Only voxels where it is neither 0 nor NaN are averaged. The rest become 0.
        ignore_nan: Treats NaN as missing: it stays, and does not spread.
    """
    step = _steps.Gaussian(
        sigma, fwhm=fwhm, method=method, boundary=boundary, mask=mask, ignore_nan=ignore_nan
    )
    return _run(array, [step], options)


@array_to_array
def separable(
    array: Any,
    /,
    taps: Sequence[ArrayLike | None],
    *,
    normalize: bool = False,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Convolves along each axis in turn, as `scipy.ndimage.convolve1d` does.

    Args:
        taps: Each axis's weights, or None to leave it alone: `[None, [1, 2, 1], [1, 0, -1]]`.
        normalize: Divides each axis's weights by their sum.
        boundary: What lies beyond the faces.
    """
    return _run(array, [_steps.Separable(taps, normalize=normalize, boundary=boundary)], options)


@array_to_array
def convolve(
    array: Any,
    /,
    kernel: ArrayLike,
    *,
    normalize: bool = False,
    method: ConvolveMethod = "auto",
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Convolves with a kernel of any size, as `scipy.ndimage.convolve` does.

    Args:
        kernel: The weights, with an axis for each of the volume's. It is applied voxel for voxel.
        normalize: Divides the kernel by its sum.
        method: "auto" runs a kernel of rank one as separable, and otherwise the quicker of
            "direct" and "fft".
        boundary: What lies beyond the faces.
    """
    step = _steps.Convolve(kernel, normalize=normalize, method=method, boundary=boundary)
    return _run(array, [step], options)


@array_to_array
def mean(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Averages the box of `2 * radius + 1` voxels round each one.

    Args:
        radius: In voxels, or such as "5mm".
        boundary: What lies beyond the faces.
    """
    return _run(array, [_steps.Mean(radius, boundary=boundary)], options)


@array_to_array
def median(array: Any, /, radius: ArrayLike = 1, **options: Unpack[Options]) -> Any:
    """Takes the median of the box of `2 * radius + 1` voxels round each one.

    The faces are clamped, and NaN sorts last.

    Args:
        radius: In voxels, or such as "5mm".
    """
    return _run(array, [_steps.Median(radius)], options)


@array_to_array
def dilate(
    array: Any, /, radius: ArrayLike = 1, *, shape: Shape = "box", **options: Unpack[Options]
) -> Any:
    """Takes the largest value nearby. NaN, and what lies beyond the faces, are passed over.

    Args:
        radius: In voxels, or such as "5mm".
        shape: "box", or "ball". A ball in mm holds the voxels within that distance, and one in
            voxels is ITK's, whose semi-axes are half a voxel longer than the radius.
    """
    return _run(array, [_steps.Dilate(radius, shape=shape)], options)


@array_to_array
def erode(
    array: Any, /, radius: ArrayLike = 1, *, shape: Shape = "box", **options: Unpack[Options]
) -> Any:
    """Takes the smallest value nearby. `radius` and `shape` are as in `dilate`."""
    return _run(array, [_steps.Erode(radius, shape=shape)], options)


@array_to_array
def open(
    array: Any, /, radius: ArrayLike = 1, *, shape: Shape = "box", **options: Unpack[Options]
) -> Any:
    """Erodes and then dilates, which removes bright specks. `radius` and `shape` are theirs."""
    return _run(array, [_steps.Open(radius, shape=shape)], options)


@array_to_array
def close(
    array: Any, /, radius: ArrayLike = 1, *, shape: Shape = "box", **options: Unpack[Options]
) -> Any:
    """Dilates and then erodes, which fills dark holes. `radius` and `shape` are theirs."""
    return _run(array, [_steps.Close(radius, shape=shape)], options)


@array_to_array
def gradient_magnitude(
    array: Any, /, sigma: ArrayLike = 0, *, boundary: Boundary = "clamp", **options: Unpack[Options]
) -> Any:
    """Gives the length of the gradient by central differences, per unit of `spacing`.

    Args:
        sigma: That of a Gaussian to blur with first, in the unit of `spacing`.
        boundary: What lies beyond the faces.
    """
    return _run(array, [_steps.GradientMagnitude(sigma, boundary=boundary)], options)


@array_to_array
def laplacian(
    array: Any, /, sigma: ArrayLike = 0, *, boundary: Boundary = "clamp", **options: Unpack[Options]
) -> Any:
    """Gives the sum of the second differences, per unit of `spacing` squared.

    Args:
        sigma: That of a Gaussian to blur with first, in the unit of `spacing`.
        boundary: What lies beyond the faces.
    """
    return _run(array, [_steps.Laplacian(sigma, boundary=boundary)], options)


@array_to_array
def unsharp(
    array: Any,
    /,
    sigma: ArrayLike = 1,
    *,
    amount: float = 0.5,
    threshold: float = 0,
    **options: Unpack[Options],
) -> Any:
    """Sharpens, by adding the detail that a recursive Gaussian would take away.

    Args:
        sigma: The size of the detail, in the unit of `spacing`.
        amount: Multiplies the detail.
        threshold: Is taken off the detail's magnitude first, so weaker detail is left alone.
    """
    return _run(array, [_steps.Unsharp(sigma, amount=amount, threshold=threshold)], options)


@array_to_array
def bilateral(
    array: Any, /, sigma: ArrayLike, range_sigma: float, **options: Unpack[Options]
) -> Any:
    """Denoises and keeps edges, with a mean weighted by distance and by likeness.

    Args:
        sigma: Of the Gaussian over distance, in the unit of `spacing`. Time grows with its cube.
        range_sigma: Of the Gaussian over differences: above the noise, and below the edges.
    """
    return _run(array, [_steps.Bilateral(sigma, range_sigma)], options)


@array_to_array
def diffusion(
    array: Any,
    /,
    iterations: int = 5,
    *,
    conductance: float = 1,
    time_step: float | None = None,
    **options: Unpack[Options],
) -> Any:
    """Denoises and keeps edges, by Perona and Malik's diffusion.

    Args:
        iterations: More smooth further.
        conductance: Relative to the root mean square gradient. More smooths stronger edges too.
        time_step: The default is the smallest spacing over 16. An unstable one is refused.
    """
    step = _steps.Diffusion(iterations, conductance=conductance, time_step=time_step)
    return _run(array, [step], options)


@array_to_array
def vesselness(
    array: Any,
    /,
    sigmas: ArrayLike = (1, 2, 4),
    *,
    alpha: float = 0.5,
    beta: float = 0.5,
    gamma: float = 5,
    dark: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Enhances tubes, by Frangi's measure at the best of several scales.

    Args:
        sigmas: The scales, in the unit of `spacing`. A tube answers most at 0.7 of its radius.
        alpha: Higher values reject plates more.
        beta: Lower values reject blobs more.
        gamma: The level of noise, in the image's units.
        dark: Finds dark tubes in place of bright ones.
    """
    step = _steps.Vesselness(sigmas, alpha=alpha, beta=beta, gamma=gamma, dark=dark)
    return _run(array, [step], options)


@array_to_array
def deconvolve(
    array: Any,
    /,
    kernel: ArrayLike,
    iterations: int = 10,
    *,
    normalize: bool = False,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Undoes a known blur, by Richardson and Lucy's method.

    No voxel may be negative, and a blurred value below 1e-5 counts as 0.

    Args:
        kernel: The blur, as for `convolve`.
        iterations: More sharpen further, and raise the noise too.
        normalize: Divides the kernel by its sum.
        boundary: What lies beyond the faces.
    """
    step = _steps.Deconvolve(kernel, iterations, normalize=normalize, boundary=boundary)
    return _run(array, [step], options)


@array_to_array
def warp(
    array: Any,
    /,
    field: Any,
    *,
    interpolation: Interpolation = "linear",
    **options: Unpack[Options],
) -> Any:
    """Gives each voxel the value at its own position plus the displacement there.

    The result is 0 where that lies over half a voxel beyond a face.

    Args:
        field: `field[i]` is the displacement along the volume's axis i, in the unit of `spacing`.
            It is float32 or float64, and has the volume's shape.
        interpolation: "linear", or "nearest" for labels.
    """
    return _run(array, [_steps.Warp(field, interpolation=interpolation)], options)
