"""The IBSI's filters, against closed forms, PyWavelets and plain float64 versions."""

import functools
import itertools

import dask.array
import numpy as np
import pytest
import pywt
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import volfilt
from volfilt import steps

MODES = {"clamp": "nearest", "zero": "constant", "reflect": "reflect", "wrap": "wrap"}
PADDINGS = {"clamp": "edge", "zero": "constant", "reflect": "symmetric"}
LAWS = {"L3": [1, 2, 1], "E3": [-1, 0, 1], "S3": [-1, 2, -1], "L5": [1, 4, 6, 4, 1]}
LAWS |= {"E5": [-1, -2, 0, 2, 1], "S5": [-1, 0, 2, 0, -1], "W5": [-1, 2, 0, -2, 1]}
LAWS |= {"R5": [1, -4, 6, -4, 1]}


@pytest.fixture(params=["C", "F"])
def image(request, rng):
    return np.asarray(rng.random((19, 22, 25)), order=request.param)


def outer(lines):
    """A kernel of three axes."""
    kernel = functools.reduce(np.multiply.outer, lines)
    return kernel.reshape(kernel.shape + (1,) * (3 - kernel.ndim))


def turns(axes):
    """Functions that turn a kernel by each right-angle rotation of its first axes."""
    if axes == 2:
        return [functools.partial(np.rot90, k=k) for k in range(4)]
    tilts = [(k, (0, 2)) for k in range(4)] + [(1, (1, 2)), (3, (1, 2))]
    return [
        lambda kernel, k=k, tilt=tilt: np.rot90(np.rot90(kernel, k), *tilt)
        for k, tilt in itertools.product(range(4), tilts)
    ]


def response(image, cascade, axes, pool, mode):
    def through(turn):
        return functools.reduce(
            lambda a, k: ndimage.convolve(a, turn(k), mode=mode), cascade, image
        )

    if pool is None:
        return through(np.asarray)
    return getattr(np, pool)([through(turn) for turn in turns(axes)], axis=0)


def in_frequency(image, boundary, top, riesz, before=np.asarray):
    margin = 0 if boundary == "wrap" else 16
    padded = before(np.pad(image, margin, PADDINGS.get(boundary, "wrap")))
    grid = np.meshgrid(*(np.linspace(-np.pi, np.pi, n) for n in padded.shape), indexing="ij")
    length = np.maximum(np.sqrt(sum(w**2 for w in grid)), 1e-99)
    factor = (-1j) ** sum(riesz) * np.prod(
        [(w / length) ** n for w, n in zip(grid, riesz, strict=True)], 0
    )
    factorial = np.cumprod([1, *range(1, 9)])
    factor *= np.sqrt(factorial[sum(riesz)] / factorial[list(riesz)].prod())
    if top:
        factor *= (
            np.cos(np.pi / 2 * np.log2(2 * length / top)) * (top / 4 <= length) * (length <= top)
        )
    result = np.fft.ifftn(np.fft.fftn(padded) * np.fft.ifftshift(factor)).real
    return result[tuple(slice(margin, margin + n) for n in image.shape)]


def log_kernel(sigmas, scales):
    axes = np.meshgrid(
        *(np.arange(-int(4 * s + 0.5), int(4 * s + 0.5) + 1) for s in sigmas), indexing="ij"
    )
    kept = [(x, s, scale) for x, s, scale in zip(axes, sigmas, scales, strict=True) if s > 0]
    bell = np.prod([np.exp(-(x**2) / 2 / s**2) / np.sqrt(2 * np.pi) / s for x, s, _ in kept], 0)
    return bell * sum(scale * (x**2 - s**2) / s**4 for x, s, scale in kept)


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("sigma", [(2, 2, 2), (0, 1.5, 2)])
def test_laplacian_of_gaussian(image, device, boundary, sigma):
    spacing = np.array([2, 0.9, 1.4])
    widths = sigma / spacing
    for options, scales in (
        ({}, spacing**-2),
        ({"units": "vox"}, [1] * 3),
        ({"scale_normalize": True}, widths**2),
    ):
        result = volfilt.laplacian_of_gaussian(
            image, sigma, spacing=spacing, boundary=boundary, **options
        )
        assert_allclose(
            result,
            ndimage.convolve(image, log_kernel(widths, scales), mode=MODES[boundary]),
            atol=1e-14,
        )


def test_the_laplacian_of_a_paraboloid_is_constant(device):
    x, y, z = np.ogrid[-10:10:41j, -10:10:41j, -10:10:21j]
    result = volfilt.laplacian_of_gaussian(
        x**2 + 2 * y**2 - z**2, 1.2, cutoff=8, spacing=(0.5, 0.5, 1)
    )
    assert result[20, 20, 10] == pytest.approx(4, rel=1e-8)


@pytest.mark.parametrize(
    ("kernel", "pool"),
    [
        ("E5L5S5", None),
        ("E5L5S5", "max"),
        ("E3W5R5", "max"),
        ("L3S3L3", "mean"),
        ("L5S5", "max"),
        ("E3E3", "max"),
        ("E3E3E3", "max"),
        ("W5L3", None),
    ],
)
def test_laws(image, device, kernel, pool):
    lines = [LAWS[kernel[i : i + 2]] for i in range(0, len(kernel), 2)]
    whole = outer([line / np.linalg.norm(line) for line in lines])
    expected = response(image, [whole], len(lines), pool, "reflect")
    assert_allclose(
        volfilt.laws(image, kernel, pool=pool, boundary="reflect"), expected, atol=1e-14
    )
    energy = ndimage.uniform_filter(abs(expected), 5, axes=range(len(lines)))
    result = volfilt.laws(
        image.astype("float32"), kernel, pool=pool, energy_radius=2, boundary="reflect"
    )
    assert_allclose(result, energy, atol=1e-6)


def test_each_distinct_rotation_is_computed_once(image, caplog):
    with caplog.at_level("DEBUG", "volfilt"):
        volfilt.laws(image, "E5L5S5", pool="max")
    assert "largest of 6 filters" in caplog.text


def gabor(image, axes, degrees, sigma, wavelength, aspect, spacing):
    a, b = np.meshgrid(*(np.arange(-18, 19) * spacing[axis] for axis in axes), indexing="ij")
    cosine, sine = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    u, v = a * cosine + b * sine, b * cosine - a * sine
    kernel = np.exp(-(u**2 + aspect**2 * v**2) / 2 / sigma**2 + 2j * np.pi * u / wavelength)
    return abs(ndimage.convolve(image, kernel, mode="wrap", axes=axes))


@pytest.mark.parametrize("sigma", [1.2, 2.5])
def test_gabor(image, device, sigma):
    spacing = (1, 1.2, 0.9)
    run = functools.partial(
        volfilt.gabor, image, sigma, 4, aspect=0.7, spacing=spacing, boundary="wrap"
    )
    plain = functools.partial(gabor, image, sigma=sigma, wavelength=4, aspect=0.7, spacing=spacing)
    bound = 1e-3 * sigma**2  # What lies beyond four sigmas.
    assert_allclose(run(angle=240), plain((0, 1), 240), atol=bound)
    each = [plain(axes, angle) for axes in ((0, 1), (0, 2), (1, 2)) for angle in (0, 70, 140)]
    assert_allclose(run(angle_step=70, planes=3), np.mean(each, 0), atol=bound)
    assert_allclose(run(angle_step=70, pool="max"), np.max(each[:3], 0), atol=bound)


def test_a_wide_gabor_filter_keeps_the_slices_of_a_batch_apart(rng, device):
    slices = rng.random((8, 128, 128), np.float32)
    slices[1:] *= 1e6
    together = volfilt.gabor(slices, 8, 6, angle=30, axes=(1, 2))
    assert_allclose(together[0], volfilt.gabor(slices[0], 8, 6, angle=30), atol=1e-4)


FAMILIES = ["haar", *(f"db{n}" for n in range(1, 21)), *(f"sym{n}" for n in range(2, 21))]
FAMILIES += [f"coif{n}" for n in range(1, 6)]


def test_every_family_has_the_taps_of_pywavelets(device):
    impulse = np.eye(101)[50]
    for family in FAMILIES:
        wavelet = pywt.Wavelet(family)
        first = 50 - wavelet.dec_len // 2
        bands = volfilt.wavelet(impulse, family, "all")
        assert_array_equal(bands["L"][first:][: wavelet.dec_len], wavelet.dec_lo)
        assert_array_equal(bands["H"][first:][: wavelet.dec_len], wavelet.dec_hi)


def wavelet_kernel(family, band, level):
    wavelet = pywt.Wavelet(family)
    taps = [wavelet.dec_lo if letter == "L" else wavelet.dec_hi for letter in band]
    return outer([np.append(np.kron(line, np.eye(2 ** (level - 1))[0]), 0) for line in taps])


@pytest.mark.parametrize("boundary", ["reflect", "wrap"])
@pytest.mark.parametrize(
    ("family", "band", "level", "pool"),
    [
        ("db2", "LHL", 1, None),
        ("db2", "HHL", 2, "mean"),
        ("haar", "LLL", 3, "mean"),
        ("sym2", "HL", 2, "max"),
        ("coif1", "HLH", 1, "max"),
    ],
)
def test_wavelets(image, device, boundary, family, band, level, pool):
    cascade = [wavelet_kernel(family, "L" * len(band), i) for i in range(1, level)]
    cascade.append(wavelet_kernel(family, band, level))
    result = volfilt.wavelet(image, family, band, level=level, pool=pool, boundary=boundary)
    assert_allclose(result, response(image, cascade, len(band), pool, boundary), atol=1e-13)


@pytest.mark.parametrize("dtype", [None, "float32", "int16"])
def test_all_bands_are_those_of_each(image, device, dtype):
    options = {"level": 2, "dtype": dtype, "boundary": "wrap"}
    bands = volfilt.wavelet(100 * image, "db2", "all", **options)
    assert sorted(bands) == ["".join(each) for each in itertools.product("HL", repeat=3)]
    for name, band in bands.items():
        assert_array_equal(band, volfilt.wavelet(100 * image, "db2", name, **options), strict=True)


def test_all_bands_keep_the_energy_in_slabs_and_in_batches(rng, device):
    series = rng.random((3, 120, 40, 48), np.float32)
    for axes, cap in (((1, 2, 3), series[0].nbytes), ((2, 3), None)):
        bands = volfilt.wavelet(series, "coif1", "all", boundary="wrap", axes=axes, gpu_memory=cap)
        assert len(bands) == 2 ** len(axes)
        energy = sum((band.astype(float) ** 2).sum(axes) for band in bands.values())
        assert_allclose(energy, len(bands) * (series.astype(float) ** 2).sum(axes), 1e-6)


def test_bands_of_an_image_and_on_a_stream(rng, gpu, import_peer):
    series, cupy = rng.random((9, 12, 14, 3), np.float32), import_peer("cupy")
    expected = volfilt.wavelet(volfilt.Image(series, np.eye(4)), "db2", "all", device="cpu")
    for name, band in volfilt.wavelet(cupy.asarray(series), "db2", "all", axes=(0, 1, 2)).items():
        assert_allclose(band.get(), expected[name].array, atol=2e-6)


@pytest.mark.parametrize("boundary", ["wrap", "clamp", "zero"])
@pytest.mark.parametrize("riesz", [(0, 0, 0), (1, 0, 0), (0, 2, 0), (1, 1, 1), (0, 1, 3)])
def test_simoncelli_and_riesz(image, device, boundary, riesz):
    for level, dtype, bound in ((1, "float64", 1e-13), (2, "float32", 1e-6)):
        result = volfilt.wavelet(
            image.astype(dtype), "simoncelli", level=level, riesz=riesz, boundary=boundary
        )
        assert_allclose(
            result, in_frequency(image, boundary, np.pi / 2 ** (level - 1), riesz), atol=bound
        )


def test_riesz_after_other_filters(image, device):
    for step, kernel in (
        (steps.LaplacianOfGaussian(1, riesz=(1, 0, 0)), log_kernel([1] * 3, [1] * 3)),
        (steps.Wavelet("db2", "HLL", riesz=(1, 0, 0)), wavelet_kernel("db2", "HLL", 1)),
    ):
        before = functools.partial(ndimage.convolve, weights=kernel, mode="nearest")
        assert_allclose(
            volfilt.run(image, [step]),
            in_frequency(image, "clamp", 0, (1, 0, 0), before),
            atol=1e-13,
        )


def test_the_riesz_transform_of_a_cosine_is_a_sine(device):
    phase = 2 * np.pi * 16 * np.arange(65) / 65
    # Its frequency is the middle of the first band.
    result = volfilt.wavelet(np.cos(phase), "simoncelli", riesz=1, boundary="wrap")
    assert_allclose(result, np.sin(phase), atol=1e-13)


@pytest.mark.parametrize(
    ("step", "error", "cause"),
    [
        (steps.Laws("E5L7"), ValueError, "L3, E3, S3, L5, E5, S5, W5 or R5"),
        (steps.Laws("E5E5E5E5"), ValueError, "up to three"),
        (steps.Wavelet("db99", "LLL"), ValueError, "db1 to db20"),
        (steps.Wavelet("db2", "LXL"), ValueError, "L, H or A"),
        (steps.Wavelet("db2"), TypeError, "give a band"),
        (steps.Wavelet("db2", "LLL", level=4), ValueError, "axis of 13 voxels; use 1 to 3"),
        (steps.Wavelet("simoncelli", level=3), ValueError, "use 1 to 2"),
        (steps.Wavelet("db2", "all", pool="max"), TypeError, "one band at a time"),
        (steps.Wavelet("simoncelli", riesz=(5, 5, 0)), ValueError, "at most 8"),
        (steps.Gabor(2, 0), ValueError, "wavelength"),
        (steps.Gabor(2, 4, planes=2), ValueError, "1 or 3"),
        (steps.LaplacianOfGaussian(0), ValueError, "above 0"),
    ],
)
def test_errors_list_what_is_possible(volume, step, error, cause):
    with pytest.raises(error, match=cause):
        volfilt.run(volume, [step])


def test_several_results_end_a_chain_in_memory(volume):
    with pytest.raises(ValueError, match="must be the last"):
        volfilt.run(volume, [steps.Wavelet("haar", "all"), steps.Mean()])
    with pytest.raises(TypeError, match="gives several"):
        volfilt.wavelet(volume, "haar", "all", out=volume.copy())
    chunked = dask.array.from_array(volume, 7)
    with pytest.raises(TypeError, match="one result at a time"):
        volfilt.wavelet(chunked, "haar", "all")
    for step in (steps.Wavelet("db2", "HLH", pool="mean"), steps.Laws("E5L3S5", pool="max")):
        assert_array_equal(volfilt.run(chunked, [step]).compute(), volfilt.run(volume, [step]))


def test_a_step_past_half_a_turn_is_one_angle(volume):
    np.testing.assert_array_equal(
        volfilt.gabor(volume, 1, 4, angle_step=1e12), volfilt.gabor(volume, 1, 4)
    )


def test_warns_of_what_the_grid_cannot_hold(volume):
    with pytest.warns(volfilt.FilterWarning, match="aliased"):
        volfilt.gabor(volume, 3, 3, angle=90, spacing=(1, 3, 1))
    volfilt.gabor(volume, 3, 3, spacing=(1, 3, 1))
    with pytest.warns(volfilt.FilterWarning, match="passes its mean"):
        volfilt.wavelet(np.ones((16, 16, 16)), "simoncelli", level=3, boundary="wrap")
