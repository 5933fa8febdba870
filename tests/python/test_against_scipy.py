"""Each filter against SciPy in float64, with different parameters on each axis."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage, special

import volfilt
from volfilt import steps

pytestmark = pytest.mark.usefixtures("device")

MODES = {
    "clamp": "nearest",
    "zero": "constant",
    "wrap": "wrap",
    "reflect": "reflect",
    "mirror": "mirror",
}
SPACING = np.array([2.0, 0.5, 1.25])
FWHM = np.sqrt(8 * np.log(2))
each_boundary = pytest.mark.parametrize("boundary", MODES)


@pytest.fixture(params=["C", "F"])
def volume(volume, request):
    return np.asarray(volume, order=request.param)


@pytest.fixture
def exact(volume):
    return volume.astype(np.float64)


def assert_agrees(result, expected, gain=1.0):
    """`gain` is the sum of the kernel's magnitudes, and the input is at most 1."""
    assert result.dtype == np.float32
    assert_allclose(result, expected, rtol=0, atol=2e-6 * gain)


@each_boundary
def test_sampled_gaussian(volume, exact, boundary):
    sigma = np.array([3.0, 1.0, 0.0])
    result = volfilt.gaussian(volume, sigma, spacing=SPACING, method="sampled", boundary=boundary)
    assert_agrees(result, ndimage.gaussian_filter(exact, sigma / SPACING, mode=MODES[boundary]))


def test_discrete_gaussian_is_the_bessel_kernel_less_its_tails(volume, exact):
    for axis, sigma in enumerate(1.5 / SPACING):
        taps = special.ive(np.arange(-40, 41), sigma**2)
        exact = ndimage.convolve1d(exact, taps, axis, mode="nearest")
    result = volfilt.gaussian(volume, 1.5, spacing=SPACING)
    assert_allclose(result, exact, atol=3e-4)
    by_fwhm = volfilt.gaussian(volume, fwhm=1.5 * FWHM, method="discrete", spacing=SPACING)
    assert_agrees(by_fwhm, result)


def test_a_fwhm_means_the_sampled_gaussian_as_in_nilearn():
    impulse = np.pad(np.ones((1, 1, 1), np.float32), 7)
    expected = ndimage.gaussian_filter(impulse.astype(float), 6 / FWHM / 3.25)
    assert_agrees(volfilt.gaussian(impulse, fwhm=6, spacing=3.25), expected)


def test_recursive_gaussian_is_within_its_stated_bound(volume, exact):
    result = volfilt.gaussian(volume, (1.5, 2, 3), method="recursive")
    assert_allclose(result, ndimage.gaussian_filter(exact, (1.5, 2, 3), mode="nearest"), atol=4e-3)


@pytest.mark.parametrize("mask_order", ["C", "F"])
def test_gaussian_in_a_mask_and_round_nan(volume, exact, rng, mask_order):
    mask = np.asarray(rng.random(volume.shape) > 0.3, order=mask_order)
    mask[4, 5, 6] = True
    volume[4, 5, 6] = np.nan
    present = mask & ~np.isnan(volume)
    sums, weights = (
        ndimage.gaussian_filter(part, (1, 2, 1.5), mode="nearest")
        for part in (exact * present, present.astype(float))
    )
    expected = np.where(mask, sums / weights, 0)
    expected[4, 5, 6] = np.nan
    result = volfilt.gaussian(volume, (1, 2, 1.5), method="sampled", mask=mask, ignore_nan=True)
    assert_agrees(result, expected)


@each_boundary
def test_separable(volume, exact, boundary):
    taps = [[1, 2, 4, 3], None, [1, 0, -2]]
    for axis in (0, 2):
        exact = ndimage.convolve1d(exact, taps[axis], axis, mode=MODES[boundary])
    assert_agrees(volfilt.separable(volume, taps, boundary=boundary), exact, gain=30)


@each_boundary
@pytest.mark.parametrize("method", ["direct", "fft"])
def test_convolve(volume, exact, rng, boundary, method):
    kernel = rng.random((3, 4, 7))
    result = volfilt.convolve(volume, kernel, normalize=True, method=method, boundary=boundary)
    assert_agrees(result, ndimage.convolve(exact, kernel / kernel.sum(), mode=MODES[boundary]))


@each_boundary
def test_mean(volume, exact, boundary):
    expected = ndimage.uniform_filter(exact, (3, 1, 7), mode=MODES[boundary])
    assert_agrees(volfilt.mean(volume, (1, 0, 3), boundary=boundary), expected)


def closing_with_a_safe_border(voxels, **settings):
    padded = np.pad(voxels, 2, constant_values=voxels.min())
    return ndimage.grey_closing(padded, **settings)[2:-2, 2:-2, 2:-2]


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (volfilt.median, ndimage.median_filter),
        (volfilt.dilate, ndimage.grey_dilation),
        (volfilt.erode, ndimage.grey_erosion),
        (volfilt.open, ndimage.grey_opening),
        (volfilt.close, closing_with_a_safe_border),
    ],
)
@pytest.mark.parametrize("dtype", ["bool", "int16", "float32"])
def test_selecting_filters_are_exact_and_keep_the_type(volume, ours, theirs, dtype):
    voxels = volume > 0.5 if dtype == "bool" else (volume * 2000 - 1000).astype(dtype)
    expected = theirs(voxels, size=(1, 3, 5), mode="nearest")
    assert_array_equal(ours(voxels, (0, 1, 2)), expected, strict=True)


def test_ball(volume):
    z, y, x = np.ogrid[-1:2, -2:3, -3:4]
    ball = (z / 1.5) ** 2 + (y / 2.5) ** 2 + (x / 3.5) ** 2 <= 1
    expected = ndimage.grey_dilation(volume, footprint=ball, mode="constant", cval=-1)
    assert_array_equal(volfilt.dilate(volume, (1, 2, 3), shape="ball"), expected)


@pytest.mark.parametrize("spacing", [(1, 1, 1), (2.5, 0.7, 0.7), (3, 1.25, 0.9), (6, 1, 2)])
def test_a_ball_in_mm_holds_the_voxels_within_that_distance(spacing):
    point = np.pad(np.ones((1, 1, 1), bool), 8)
    within = ndimage.distance_transform_edt(~point, spacing) <= 5
    assert_array_equal(volfilt.dilate(point, "5mm", shape="ball", spacing=spacing), within)
    assert_array_equal(volfilt.erode(within, "5 mm", shape="ball", spacing=spacing), point)


def test_each_length_may_name_its_unit(volume):
    expected = volfilt.gaussian(volume, (4, 1, 0), spacing=SPACING)
    assert_array_equal(volfilt.gaussian(volume, ("2vox", "1mm", 0), spacing=SPACING), expected)


@each_boundary
def test_derivatives(volume, exact, boundary):
    def along_each_axis(taps, power):
        return np.array(
            [
                ndimage.correlate1d(exact, taps, axis, mode=MODES[boundary]) / step**power
                for axis, step in enumerate(SPACING)
            ]
        )

    length = np.linalg.norm(along_each_axis([-0.5, 0, 0.5], 1), axis=0)
    assert_agrees(volfilt.gradient_magnitude(volume, spacing=SPACING, boundary=boundary), length, 2)
    second = along_each_axis([1, -2, 1], 2).sum(axis=0)
    assert_agrees(volfilt.laplacian(volume, spacing=SPACING, boundary=boundary), second, 20)


@pytest.mark.parametrize("derivative", [volfilt.gradient_magnitude, volfilt.laplacian])
def test_a_derivative_blurs_first(volume, derivative):
    blurred = volfilt.gaussian(volume, (2, 1, 0), spacing=SPACING)
    expected = derivative(blurred, spacing=SPACING)
    assert_array_equal(derivative(volume, (2, 1, 0), spacing=SPACING), expected)


def test_unsharp(volume):
    detail = volume - volfilt.gaussian(volume, (1, 2, 3), method="recursive").astype(float)
    expected = volume + 2 * np.sign(detail) * np.maximum(np.abs(detail) - 0.1, 0)
    assert_agrees(volfilt.unsharp(volume, (1, 2, 3), amount=2, threshold=0.1), expected, 5)


def test_bilateral_is_a_gaussian_on_each_side_of_an_edge(volume, exact):
    bright = np.indices(volume.shape)[1] > 8
    sigma = (0.4, 0.8, 1.2)

    def blur(part):
        return ndimage.gaussian_filter(part, sigma, mode="nearest", radius=(1, 2, 3))

    # Differences below 1/25 of the range sigma have full weight, and those above 4 have none.
    result = volfilt.bilateral(exact + 1000 * bright, sigma, 50) - 1000 * bright
    for side in (bright, ~bright):
        assert_allclose(result[side], blur(exact * side)[side] / blur(1.0 * side)[side], atol=1e-9)


def test_diffusion_with_a_vast_conductance_is_the_heat_equation(exact):
    expected = exact
    for _ in range(3):
        expected = expected + 0.05 * ndimage.laplace(expected, mode="nearest")
    result = volfilt.diffusion(exact, 3, conductance=1e6, time_step=0.05)
    assert_allclose(result, expected, atol=1e-9)


@pytest.mark.parametrize("dark", [False, True])
def test_vesselness_of_a_gaussian_tube(dark):
    z, y, _ = np.ogrid[-20:21, -40:41, :6]
    tube = 100 * np.exp(-((0.5 * z) ** 2 + (0.25 * y) ** 2) / 8) * np.ones(6)
    result = volfilt.vesselness(
        -tube if dark else tube, [2], alpha=0.7, gamma=20, dark=dark, spacing=(0.5, 0.25, 1)
    )
    # On the axis, two eigenvalues of the scaled Hessian are a quarter of the height.
    expected = 25 * (1 - np.exp(-1 / (2 * 0.7**2))) * (1 - np.exp(-2 * 25**2 / (2 * 20**2)))
    assert result[20, 40, 3] == pytest.approx(expected, rel=0.02)


def test_deconvolve(exact, rng):
    kernel = rng.random((3, 5, 3))
    blur = kernel / kernel.sum()
    padding = [(1, 1), (2, 2), (1, 1)]
    estimate = seen = np.pad(exact, padding, "symmetric")
    for _ in range(3):
        ratio = seen / ndimage.convolve(estimate, blur, mode="wrap")
        estimate = estimate * ndimage.correlate(ratio, blur, mode="wrap")
    result = volfilt.deconvolve(exact, kernel, 3, normalize=True, boundary="reflect")
    assert_allclose(result, estimate[1:-1, 2:-2, 1:-1], atol=1e-10)


@pytest.mark.parametrize(("interpolation", "order"), [("nearest", 0), ("linear", 1)])
@pytest.mark.parametrize("dimensions", [2, 3])
def test_warp_by_a_field_in_any_layout(exact, rng, interpolation, order, dimensions):
    image = exact if dimensions == 3 else exact[4]
    spacing = SPACING[:dimensions]
    each_axis = (slice(None),) + (None,) * dimensions
    field = rng.uniform(-3, 3, (dimensions, *image.shape))
    positions = np.indices(image.shape) + field / spacing[each_axis]
    inside = ((positions >= -0.5) & (positions < np.array(image.shape)[each_axis] - 0.5)).all(0)
    expected = ndimage.map_coordinates(image, positions, order=order, mode="nearest") * inside

    for axes in itertools.permutations(range(field.ndim)):
        laid_out = field.transpose(axes).copy().transpose(np.argsort(axes))
        result = volfilt.warp(image, laid_out, interpolation=interpolation, spacing=spacing)
        assert_allclose(result, expected, atol=1e-12)


def test_a_chain_rounds_only_at_its_end(volume):
    voxels = (volume * 1000).astype(np.int16)
    chain = [steps.Median(1), steps.Gaussian(1.5, method="sampled"), steps.Dilate(1)]
    expected = ndimage.median_filter(voxels, 3, mode="nearest").astype(float)
    expected = ndimage.maximum_filter(ndimage.gaussian_filter(expected, 1.5, mode="nearest"), 3)
    assert_agrees(volfilt.run(voxels, chain), expected, gain=1000)
    rounded = volfilt.run(voxels, chain, dtype=np.int16)
    assert rounded.dtype == np.int16
    assert_allclose(rounded, expected, rtol=0, atol=0.5 + 2e-3)


@pytest.mark.parametrize("order", [(0, 1, 0), (2, 0, 1), (0, 0, 3)])
def test_gaussian_derivatives_are_per_mm(volume, device, order):
    spacing = np.array([2, 0.7, 1.1])
    expected = ndimage.gaussian_filter(volume.astype(float), 2 / spacing, order, mode="nearest")
    result = volfilt.gaussian(volume, 2, order=order, spacing=spacing)
    np.testing.assert_allclose(result, expected / np.prod(spacing**order), atol=2e-7)


@pytest.mark.parametrize("method", ["sampled", "discrete", "itk", "recursive"])
def test_each_method_finds_a_slope_and_a_curvature(device, method):
    x = (np.arange(101.0) - 50) * 0.5
    for order, values, expected in ((1, 3 * x, 3), (2, x**2, 2)):
        result = volfilt.gaussian(values, 1.5, order=order, method=method, spacing=0.5)
        assert result[50] == pytest.approx(expected, rel=0.02)
