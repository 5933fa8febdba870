"""One function for each step."""

# scripts/generate writes this file from the catalogue in volumes/catalogue.

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from numpy.typing import ArrayLike

from . import steps as _steps
from ._options import Options
from ._run import run_steps
from ._signatures import array_to_array
from .steps import (
    Boundary,
    ConvolveMethod,
    GaussianMethod,
    Interpolation,
    NormalizeMethod,
    Pool,
    Shape,
    Units,
)

if TYPE_CHECKING:
    from typing_extensions import Unpack

__all__ = [
    "add",
    "apply_mask",
    "bilateral",
    "clip",
    "close",
    "components",
    "convolve",
    "crop",
    "deconvolve",
    "diffusion",
    "dilate",
    "distance",
    "divide",
    "erode",
    "fill_holes",
    "gabor",
    "gaussian",
    "gradient_magnitude",
    "keep_largest",
    "laplacian",
    "laplacian_of_gaussian",
    "laws",
    "margin",
    "mean",
    "median",
    "multiply",
    "n4",
    "nlmeans",
    "normalize",
    "open",
    "pad",
    "rank",
    "relabel",
    "remove_small",
    "reorient",
    "resample",
    "separable",
    "subtract",
    "threshold",
    "unsharp",
    "vesselness",
    "warp",
    "wavelet",
]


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
    order: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Any:
    """Blur with a Gaussian.

    Args:
        sigma: The standard deviation. 0 leaves an axis alone. In mm, or as "2vox". One value, or
            one for each axis.
        fwhm: The full width at half maximum, in place of sigma. In mm, or as "2vox". One value, or
            one for each axis.
        method: The default is discrete with sigma, which has the exact variance, and sampled with
            fwhm or order, as in SciPy, SPM and FSL. The recursive one is approximate, and as quick
            at any width.
        boundary: What lies beyond the faces.
        mask: Average only where this is neither 0 nor NaN. The rest becomes 0.
        ignore_nan: Treat NaN as missing: it stays, and does not spread.
        order: Give the derivative per mm of this order along each axis, towards higher indices. One
            for each axis.
    """
    step = _steps.Gaussian(
        sigma,
        fwhm=fwhm,
        method=method,
        boundary=boundary,
        mask=mask,
        ignore_nan=ignore_nan,
        order=order,
    )
    return run_steps(array, [step], options)


@array_to_array
def mean(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Average a box round each voxel.

    Args:
        radius: How far the box reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.Mean(radius, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def median(array: Any, /, radius: ArrayLike = 1, **options: Unpack[Options]) -> Any:
    """Remove specks with the median of a box.

    The faces are clamped, and NaN sorts last.

    Args:
        radius: How far the box reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
    """
    step = _steps.Median(radius)
    return run_steps(array, [step], options)


@array_to_array
def rank(
    array: Any,
    /,
    percentile: float,
    radius: ArrayLike = 1,
    *,
    shape: Shape = "box",
    **options: Unpack[Options],
) -> Any:
    """Take a percentile of the values nearby.

    It picks one of them, and never interpolates. The faces are clamped, and NaN sorts last.

    Args:
        percentile: From 0 for the smallest value, through 50 for the median, to 100 for the
            largest.
        radius: How far the shape reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        shape: The same shapes as for dilate.
    """
    step = _steps.Rank(percentile, radius, shape=shape)
    return run_steps(array, [step], options)


@array_to_array
def bilateral(
    array: Any, /, sigma: ArrayLike, range_sigma: float, **options: Unpack[Options]
) -> Any:
    """Denoise by averaging nearby voxels of like value.

    The time grows with the cube of sigma.

    Args:
        sigma: The Gaussian over distance, cut at 2.5 sigma. Start near one voxel. In mm, or as
            "2vox". One value, or one for each axis.
        range_sigma: The Gaussian over differences, in the image's units. Set it above the noise and
            below the edges to keep.
    """
    step = _steps.Bilateral(sigma, range_sigma)
    return run_steps(array, [step], options)


@array_to_array
def nlmeans(
    array: Any,
    /,
    noise: Any = None,
    *,
    rician: bool = False,
    patch_radius: ArrayLike = 1,
    search_radius: ArrayLike = 2,
    mask: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Denoise by averaging nearby patches that look alike.

    This is blockwise non-local means. A NaN stays, and does not spread.

    Args:
        noise: The noise's standard deviation in the image's units, or a map of it. By default it is
            estimated round each voxel.
        rician: Also remove the bias that noise gives a magnitude image, as in MRI.
        patch_radius: How far a patch reaches from its centre. In voxels, or as "3mm". One value, or
            one for each axis.
        search_radius: How far to look for like patches. The time grows with its cube. In voxels, or
            as "3mm". One value, or one for each axis.
        mask: Denoise only where this is neither 0 nor NaN. The rest stays as it is.
    """
    step = _steps.Nlmeans(
        noise, rician=rician, patch_radius=patch_radius, search_radius=search_radius, mask=mask
    )
    return run_steps(array, [step], options)


@array_to_array
def diffusion(
    array: Any,
    /,
    iterations: int = 5,
    *,
    conductance: float = 1,
    time_step: float | None = None,
    typical_gradient: float | None = None,
    **options: Unpack[Options],
) -> Any:
    """Denoise by diffusion that stops at edges.

    This is Perona and Malik's method.

    Args:
        iterations: Each one smooths further.
        conductance: Relative to the root mean square gradient. Higher values smooth stronger edges
            too.
        time_step: The default is the smallest spacing over 16. An unstable one is refused.
        typical_gradient: A fixed gradient per mm, in place of the root mean square before each
            iteration.
    """
    step = _steps.Diffusion(
        iterations, conductance=conductance, time_step=time_step, typical_gradient=typical_gradient
    )
    return run_steps(array, [step], options)


@array_to_array
def gradient_magnitude(
    array: Any, /, sigma: ArrayLike = 0, *, boundary: Boundary = "clamp", **options: Unpack[Options]
) -> Any:
    """Find edges: the length of the gradient, per mm.

    Args:
        sigma: Blur first with this Gaussian. In mm, or as "2vox". One value, or one for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.GradientMagnitude(sigma, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def laplacian(
    array: Any, /, sigma: ArrayLike = 0, *, boundary: Boundary = "clamp", **options: Unpack[Options]
) -> Any:
    """Sum the second derivatives, per square mm.

    It takes differences. For radiomics, the standard's filter is the step laplacian-of-gaussian.

    Args:
        sigma: Blur first with this Gaussian. In mm, or as "2vox". One value, or one for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.Laplacian(sigma, boundary=boundary)
    return run_steps(array, [step], options)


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
    """Sharpen by adding what a blur would take away.

    Args:
        sigma: The size of the detail. In mm, or as "2vox". One value, or one for each axis.
        amount: Multiplies the detail.
        threshold: Is taken off the detail's magnitude first, so weaker detail is left alone.
    """
    step = _steps.Unsharp(sigma, amount=amount, threshold=threshold)
    return run_steps(array, [step], options)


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
    """Enhance tubes with Frangi's measure.

    Each voxel gets the best score of several scales.

    Args:
        sigmas: Scales in mm. A tube answers most at a sigma of about 0.7 of its radius.
        alpha: Higher values reject plates more.
        beta: Lower values reject blobs more.
        gamma: The level of noise, in the image's units. Lower it for an image scaled to 0 to 1.
        dark: Find dark tubes, such as airways, and not bright ones.
    """
    step = _steps.Vesselness(sigmas, alpha=alpha, beta=beta, gamma=gamma, dark=dark)
    return run_steps(array, [step], options)


@array_to_array
def laplacian_of_gaussian(
    array: Any,
    /,
    sigma: ArrayLike,
    *,
    cutoff: float = 4,
    units: Units = "mm",
    scale_normalize: bool = False,
    riesz: ArrayLike | None = None,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Convolve with the Laplacian of a Gaussian, as the IBSI defines it.

    The kernel is the analytic one, sampled.

    Args:
        sigma: The standard deviation. 0 drops an axis. In mm, or as "2vox". One value, or one for
            each axis.
        cutoff: How many sigmas the kernel reaches.
        units: The result is per the square of this. The IBSI's maps are per voxel.
        scale_normalize: Multiply by the square of sigma, as PyRadiomics does.
        riesz: Then take the Riesz transform of these orders. One for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.LaplacianOfGaussian(
        sigma,
        cutoff=cutoff,
        units=units,
        scale_normalize=scale_normalize,
        riesz=riesz,
        boundary=boundary,
    )
    return run_steps(array, [step], options)


@array_to_array
def laws(
    array: Any,
    /,
    kernel: str,
    *,
    pool: Pool | None = None,
    energy_radius: ArrayLike | None = None,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Convolve with Laws' texture kernels.

    It follows the IBSI: each kernel has a Euclidean norm of 1.

    Args:
        kernel: One of L3, E3, S3, L5, E5, S5, W5 or R5 for each axis, as in E5L5S5, or two for
            slices.
        pool: Combine the responses to the kernel's right-angle rotations.
        energy_radius: Then average the absolute value in a box of this radius, along the same axes.
            In voxels, or as "3mm". One value, or one for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.Laws(kernel, pool=pool, energy_radius=energy_radius, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def gabor(
    array: Any,
    /,
    sigma: ArrayLike,
    wavelength: ArrayLike,
    *,
    aspect: float = 1,
    angle: float | None = None,
    angle_step: float | None = None,
    planes: int = 1,
    pool: Pool = "mean",
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Give the modulus of the response to a Gabor filter.

    It follows the IBSI: the filter lies in each slice of the first two axes, and is not normalised.

    Args:
        sigma: The standard deviation along the wave. In mm, or as "2vox". One value, or one for
            each axis.
        wavelength: That of the wave. In mm, or as "2vox". One value, or one for each axis.
        aspect: How many times narrower the filter is across the wave.
        angle: The wave's direction in degrees, from the first axis towards the second. The default
            is 0.
        angle_step: In place of angle, pool the directions from 0 up to 180 degrees, this far apart.
        planes: With 3, also pool the planes of each two axes.
        pool: How directions and planes are combined.
        boundary: What lies beyond the faces.
    """
    step = _steps.Gabor(
        sigma,
        wavelength,
        aspect=aspect,
        angle=angle,
        angle_step=angle_step,
        planes=planes,
        pool=pool,
        boundary=boundary,
    )
    return run_steps(array, [step], options)


def wavelet(
    array: Any,
    /,
    family: str,
    band: str | None = None,
    *,
    level: int = 1,
    pool: Pool | None = None,
    riesz: ArrayLike | None = None,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Give a band of an undecimated wavelet transform.

    It follows the IBSI. With several bands it is the last step, and gives a result for each.

    Args:
        family: One of haar, db1 to db20, sym2 to sym20, coif1 to coif5 or simoncelli.
        band: L for low or H for high along each axis, as in LHL, or two letters for slices. A gives
            both, and all is AAA. Simoncelli's wavelet has only one band. Several come in a dict, by
            their names.
        level: Each level halves the frequencies.
        pool: Combine the responses to the filter's right-angle rotations.
        riesz: Then take the Riesz transform of these orders. One for each axis.
        boundary: What lies beyond the faces.
    """
    step = _steps.Wavelet(family, band, level=level, pool=pool, riesz=riesz, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def dilate(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    shape: Shape = "box",
    iterations: int = 1,
    **options: Unpack[Options],
) -> Any:
    """Grow what is bright: the largest value nearby.

    NaN, and what lies beyond the faces, are passed over.

    Args:
        radius: How far the shape reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        shape: A ball in mm holds exactly the voxels within that distance. One in voxels is ITK's,
            which reaches half a voxel further. A cross is a line along each axis.
        iterations: How often to dilate, and how often to erode.
    """
    step = _steps.Dilate(radius, shape=shape, iterations=iterations)
    return run_steps(array, [step], options)


@array_to_array
def erode(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    shape: Shape = "box",
    iterations: int = 1,
    **options: Unpack[Options],
) -> Any:
    """Shrink what is bright: the smallest value nearby.

    NaN, and what lies beyond the faces, are passed over.

    Args:
        radius: How far the shape reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        shape: A ball in mm holds exactly the voxels within that distance. One in voxels is ITK's,
            which reaches half a voxel further. A cross is a line along each axis.
        iterations: How often to dilate, and how often to erode.
    """
    step = _steps.Erode(radius, shape=shape, iterations=iterations)
    return run_steps(array, [step], options)


@array_to_array
def open(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    shape: Shape = "box",
    iterations: int = 1,
    **options: Unpack[Options],
) -> Any:
    """Remove small bright things: erode, then dilate.

    NaN, and what lies beyond the faces, are passed over.

    Args:
        radius: How far the shape reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        shape: A ball in mm holds exactly the voxels within that distance. One in voxels is ITK's,
            which reaches half a voxel further. A cross is a line along each axis.
        iterations: How often to dilate, and how often to erode.
    """
    step = _steps.Open(radius, shape=shape, iterations=iterations)
    return run_steps(array, [step], options)


@array_to_array
def close(
    array: Any,
    /,
    radius: ArrayLike = 1,
    *,
    shape: Shape = "box",
    iterations: int = 1,
    **options: Unpack[Options],
) -> Any:
    """Fill small dark gaps: dilate, then erode.

    NaN, and what lies beyond the faces, are passed over.

    Args:
        radius: How far the shape reaches from its centre. In voxels, or as "3mm". One value, or one
            for each axis.
        shape: A ball in mm holds exactly the voxels within that distance. One in voxels is ITK's,
            which reaches half a voxel further. A cross is a line along each axis.
        iterations: How often to dilate, and how often to erode.
    """
    step = _steps.Close(radius, shape=shape, iterations=iterations)
    return run_steps(array, [step], options)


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
    """Convolve each axis with your own weights.

    This is true convolution: 1,0,-1 gives the next voxel minus the previous one.

    Args:
        taps: The weights along an axis. One that has none is left alone. A list, or None, for each
            axis: `[None, [1, 2, 1], [1, 0, -1]]`.
        normalize: Divide each axis's weights by their sum.
        boundary: What lies beyond the faces.
    """
    step = _steps.Separable(taps, normalize=normalize, boundary=boundary)
    return run_steps(array, [step], options)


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
    """Convolve with a 3D kernel of any size.

    Args:
        kernel: A volume of weights, applied voxel for voxel. It has an axis for each of the
            volume's.
        normalize: Divide the kernel by its sum.
        method: The first runs a kernel of rank one as separable, and otherwise takes the quicker of
            the others.
        boundary: What lies beyond the faces.
    """
    step = _steps.Convolve(kernel, normalize=normalize, method=method, boundary=boundary)
    return run_steps(array, [step], options)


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
    """Undo a known blur by Richardson and Lucy's method.

    No voxel may be negative, and a blurred value below 1e-5 counts as 0.

    Args:
        kernel: The blur, as a volume of weights. It has an axis for each of the volume's.
        iterations: More sharpen further, and raise the noise too.
        normalize: Divide the kernel by its sum.
        boundary: What lies beyond the faces.
    """
    step = _steps.Deconvolve(kernel, iterations, normalize=normalize, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def n4(
    array: Any,
    /,
    *,
    mask: Any = None,
    shrink: int = 4,
    iterations: int | Sequence[int] = (50, 50, 50, 50),
    tolerance: float = 0,
    spline_distance: float | None = None,
    bias_field: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Remove the smooth bias field of an MR image, by N4.

    It fits the field to the positive voxels, and divides every voxel by it. The method is that of
    ITK, and the defaults are those of ANTs.

    Args:
        mask: Fit only where this is neither 0 nor NaN.
        shrink: Fit to every Nth voxel along each axis. A short axis shrinks less.
        iterations: The most at each level. Each level halves the distance between the spline's
            knots.
        tolerance: End a level once the field's change has a coefficient of variation of at most
            this. ITK's default is 0.001.
        spline_distance: Between the knots of the first level, in mm. Without it, one span covers
            each axis.
        bias_field: Also write the field, by which the image was divided. Pass an array of real
            numbers to be filled, with the shape of the step's result.
    """
    step = _steps.N4(
        mask=mask,
        shrink=shrink,
        iterations=iterations,
        tolerance=tolerance,
        spline_distance=spline_distance,
        bias_field=bias_field,
    )
    return run_steps(array, [step], options)


@array_to_array
def resample(
    array: Any,
    /,
    *,
    new_spacing: ArrayLike | None = None,
    shape: ArrayLike | None = None,
    like: Any = None,
    transform: Any = None,
    interpolation: Interpolation | None = None,
    antialias: bool = False,
    fill: float = 0,
    boundary: Boundary = "clamp",
    **options: Unpack[Options],
) -> Any:
    """Move to another grid, perhaps through transforms.

    With none of new_spacing, shape and like, the grid stays. However many transforms there are, the
    image is interpolated once.

    Args:
        new_spacing: The new distance between voxels. The volume keeps its centre. One value, or one
            for each axis. An axis stays as it is with "1vox".
        shape: The new number of voxels. The volume keeps its outer faces. One for each axis.
        like: Give the result the grid of this image. Only its shape counts, and the volume keeps
            its outer faces.
        transform: Takes a point of the result to a point of the input. A matrix as in
            `scipy.ndimage.affine_transform`, in the unit of `spacing` from the first voxel, or a
            field as for `warp`. A point passes through a list of them in order.
        interpolation: The default is linear, or label for what is known to be labels or a mask.
        antialias: Blur first, along the axes that shrink.
        fill: The value where a point lies beyond the input's faces.
        boundary: How the image goes on, for a point between its last voxels and its faces.
    """
    step = _steps.Resample(
        new_spacing=new_spacing,
        shape=shape,
        like=like,
        transform=transform,
        interpolation=interpolation,
        antialias=antialias,
        fill=fill,
        boundary=boundary,
    )
    return run_steps(array, [step], options)


@array_to_array
def warp(
    array: Any,
    /,
    field: Any,
    *,
    interpolation: Interpolation = "linear",
    fill: float = 0,
    like: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Correct distortion with a displacement field.

    Each voxel takes the value at its own position plus the displacement there.

    Args:
        field: Displacements in mm. `field[i]` lies along axis i, has the volume's shape, and is
            float32 or float64.
        interpolation: Of the image. Use label or nearest for labels.
        fill: The value where a point lies beyond the input's faces.
        like: Give the result the grid of this image. Only its shape counts, and the volume keeps
            its outer faces.
    """
    step = _steps.Warp(field, interpolation=interpolation, fill=fill, like=like)
    return run_steps(array, [step], options)


@array_to_array
def threshold(
    array: Any,
    /,
    min: float | None = None,
    max: float | None = None,
    *,
    otsu: bool = False,
    **options: Unpack[Options],
) -> Any:
    """Make a mask of the voxels within a range.

    The result is uint8: 1 within the range, and 0 elsewhere and at NaN.

    Args:
        min: The least value that is marked.
        max: The greatest value that is marked.
        otsu: Mark what lies above Otsu's threshold, as scikit-image finds it.
    """
    step = _steps.Threshold(min, max, otsu=otsu)
    return run_steps(array, [step], options)


@array_to_array
def clip(
    array: Any,
    /,
    min: float | None = None,
    max: float | None = None,
    *,
    percentiles: ArrayLike | None = None,
    mask: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Limit the values to a range.

    NaN stays. The result keeps the input's type if that holds the bounds given.

    Args:
        min: What lies below this becomes this.
        max: What lies above this becomes this.
        percentiles: Measure the two bounds, as NumPy's percentile does.
        mask: Measure percentiles only where this is neither 0 nor NaN.
    """
    step = _steps.Clip(min, max, percentiles=percentiles, mask=mask)
    return run_steps(array, [step], options)


@array_to_array
def normalize(
    array: Any,
    /,
    method: NormalizeMethod = "zscore",
    *,
    mask: Any = None,
    **options: Unpack[Options],
) -> Any:
    """Shift and scale the values to a standard range.

    Args:
        method: The first gives a mean of 0 and a standard deviation of 1, and the second values
            from 0 to 1.
        mask: Measure only where this is neither 0 nor NaN. Every voxel is still scaled.
    """
    step = _steps.Normalize(method, mask=mask)
    return run_steps(array, [step], options)


@array_to_array
def add(array: Any, /, with_: Any, **options: Unpack[Options]) -> Any:
    """Add a number or a volume.

    Args:
        with_: The number, or a volume that serves every frame.
    """
    step = _steps.Add(with_)
    return run_steps(array, [step], options)


@array_to_array
def subtract(array: Any, /, with_: Any, **options: Unpack[Options]) -> Any:
    """Subtract a number or a volume.

    Args:
        with_: The number, or a volume that serves every frame.
    """
    step = _steps.Subtract(with_)
    return run_steps(array, [step], options)


@array_to_array
def multiply(array: Any, /, with_: Any, **options: Unpack[Options]) -> Any:
    """Multiply by a number or a volume.

    Args:
        with_: The number, or a volume that serves every frame.
    """
    step = _steps.Multiply(with_)
    return run_steps(array, [step], options)


@array_to_array
def divide(array: Any, /, with_: Any, **options: Unpack[Options]) -> Any:
    """Divide by a number or a volume.

    Args:
        with_: The number, or a volume that serves every frame.
    """
    step = _steps.Divide(with_)
    return run_steps(array, [step], options)


@array_to_array
def apply_mask(array: Any, /, mask: Any, *, fill: float = 0, **options: Unpack[Options]) -> Any:
    """Replace the voxels outside a mask.

    The result keeps the input's type if that holds fill.

    Args:
        mask: Keep the voxels where this is neither 0 nor NaN.
        fill: What the others become.
    """
    step = _steps.ApplyMask(mask, fill=fill)
    return run_steps(array, [step], options)


@array_to_array
def crop(
    array: Any,
    /,
    mask: Any = None,
    *,
    margin: ArrayLike | None = None,
    start: ArrayLike | None = None,
    size: ArrayLike | None = None,
    **options: Unpack[Options],
) -> Any:
    """Cut out a box, or the box round a mask.

    Every voxel keeps its place in the patient.

    Args:
        mask: Keep the least box that holds this mask.
        margin: Widen that box on each side, as far as the image goes. In voxels, or as "3mm", which
            rounds up. One value, or one for each axis.
        start: The first voxel to keep, counted from 0. One for each axis.
        size: How many voxels to keep from start. One for each axis.
    """
    step = _steps.Crop(mask, margin=margin, start=start, size=size)
    return run_steps(array, [step], options)


@array_to_array
def pad(
    array: Any,
    /,
    by: ArrayLike,
    *,
    fill: float | None = None,
    boundary: Boundary | None = None,
    **options: Unpack[Options],
) -> Any:
    """Add voxels beyond each face.

    Every voxel keeps its place in the patient. The result keeps the input's type if that holds
    fill. One length for all of three axes, or three equal ones, leaves out an axis of one voxel.

    Args:
        by: How much to add on each side. In voxels, or as "3mm", which rounds up. One value, or one
            for each axis.
        fill: The value of the new voxels. The default is 0.
        boundary: Take them from the image by this rule, in place of fill.
    """
    step = _steps.Pad(by, fill=fill, boundary=boundary)
    return run_steps(array, [step], options)


@array_to_array
def reorient(array: Any, /, to: str | Sequence[str] = "RAS", **options: Unpack[Options]) -> Any:
    """Exchange and flip axes to reach an orientation.

    It interpolates nothing, so an oblique scan stays oblique. Every voxel keeps its place in the
    patient.

    Args:
        to: The side of the patient that each axis should run towards. It needs the keyword
            `orientation`, which says how they run now.
    """
    step = _steps.Reorient(to)
    return run_steps(array, [step], options)


@array_to_array
def distance(
    array: Any, /, *, inside: bool = False, signed: bool = False, **options: Unpack[Options]
) -> Any:
    """Measure the distance to a mask.

    In mm, from each voxel's centre to that of the nearest voxel that is neither 0 nor NaN. It is
    infinity if there is none.

    Args:
        inside: Measure to the nearest voxel outside the mask.
        signed: The distance to the mask outside it, and minus that to the background within it.
    """
    step = _steps.Distance(inside=inside, signed=signed)
    return run_steps(array, [step], options)


@array_to_array
def margin(array: Any, /, by: ArrayLike, **options: Unpack[Options]) -> Any:
    """Grow or shrink every label by a distance.

    A voxel of the background within that distance takes the nearest label. A negative margin
    shrinks each label from the background and from other labels, but not from the volume's faces.

    Args:
        by: The distance between voxel centres. In voxels, or as "5mm". One value, or one for each
            axis.
    """
    step = _steps.Margin(by)
    return run_steps(array, [step], options)


@array_to_array
def components(array: Any, /, *, connectivity: int = 6, **options: Unpack[Options]) -> Any:
    """Number the connected pieces of a mask.

    All voxels that are neither 0 nor NaN belong to the mask. Its pieces are numbered from 1, in the
    order of their first voxels in memory, as uint32.

    Args:
        connectivity: Voxels join by their faces with 6, also by edges with 18, and also by corners
            with 26.
    """
    step = _steps.Components(connectivity=connectivity)
    return run_steps(array, [step], options)


@array_to_array
def keep_largest(
    array: Any, /, count: int = 1, *, connectivity: int = 6, **options: Unpack[Options]
) -> Any:
    """Keep the largest piece of each label.

    Of two pieces of one size, the first in memory counts as larger.

    Args:
        count: How many pieces of each label to keep.
        connectivity: Voxels join by their faces with 6, also by edges with 18, and also by corners
            with 26.
    """
    step = _steps.KeepLargest(count, connectivity=connectivity)
    return run_steps(array, [step], options)


@array_to_array
def remove_small(
    array: Any, /, volume: float | str, *, connectivity: int = 6, **options: Unpack[Options]
) -> Any:
    """Remove the small pieces of each label.

    Args:
        volume: A piece of less than this goes. In cubic mm, or as "50vox".
        connectivity: Voxels join by their faces with 6, also by edges with 18, and also by corners
            with 26.
    """
    step = _steps.RemoveSmall(volume, connectivity=connectivity)
    return run_steps(array, [step], options)


@array_to_array
def fill_holes(
    array: Any,
    /,
    *,
    connectivity: int = 6,
    per_slice: int | None = None,
    **options: Unpack[Options],
) -> Any:
    """Fill the holes in each label.

    A hole is background that one label cuts off from the volume's faces. Other labels within it
    stay.

    Args:
        connectivity: The voxels of a hole join by their faces with 6, also by edges with 18, and
            also by corners with 26.
        per_slice: Fill each slice across this axis by itself.
    """
    step = _steps.FillHoles(connectivity=connectivity, per_slice=per_slice)
    return run_steps(array, [step], options)


@array_to_array
def relabel(
    array: Any,
    /,
    *,
    keep: int | Iterable[int] | None = None,
    map: Mapping[int, int] | None = None,
    **options: Unpack[Options],
) -> Any:
    """Keep, merge or renumber labels.

    All changes apply at once, so two labels can swap. The type grows if it cannot hold a new label.

    Args:
        keep: Clear every label but these, and those that map changes.
        map: The new value of each label that changes.
    """
    step = _steps.Relabel(keep=keep, map=map)
    return run_steps(array, [step], options)
