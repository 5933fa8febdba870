"""N4, on phantoms with known fields, and against plain float64 arithmetic."""

import signal

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.interpolate import BSpline

import volfilt
from volfilt import steps

SHAPE = (30, 45, 37)
QUICK = {"shrink": 2, "iterations": (5, 5)}


def phantom(rng, shape=SHAPE):
    """Three tissues in a head on zeros, under a smooth field. Returns the image and the field."""
    places = np.meshgrid(*(np.linspace(-1, 1, n) for n in shape), indexing="ij")
    texture = ndimage.gaussian_filter(rng.normal(size=shape), 1.2)
    tissues = np.array([40, 75, 120])[np.digitize(texture, np.percentile(texture, [20, 60]))]
    head = sum(place**2 for place in places) < 1.1
    field = np.exp(0.15 * places[-1] - 0.1 * places[0] ** 2 + 0.1 * places[0] * places[-1])
    return (head * tissues * field * rng.normal(1, 0.02, shape)).astype(np.float32), field


def field_of(image, **options):
    field = np.full(image.shape, np.nan, np.float32)
    volfilt.n4(image, bias_field=field, **options)
    return field


def unevenness(ratio):
    return ratio.std() / ratio.mean()


def basis(points, spans):
    places = np.minimum(np.arange(points), points - 1.001) * spans / (points - 1)
    return BSpline.design_matrix(places, np.arange(-3.0, spans + 4), 3).toarray()


def along_axes(matrices, array):
    for matrix in matrices:
        array = np.tensordot(array, matrix, (0, 1))
    return array


def sharpened(logs):
    width = np.ptp(logs) / 199
    places = (logs - logs.min()) / width
    bins = np.arange(512) - 156
    below, onward = places.astype(int) + 156, places % 1
    counts = np.bincount(below, 1 - onward, 512) + np.bincount(below + 1, onward, 512)
    blur = np.exp(-4 * np.log(2) * (np.fft.fftfreq(512, 1 / 512) * width / 0.15) ** 2)
    spectrum = np.fft.fft(blur / blur.sum()).real

    def filtered(values, gain):
        return np.fft.ifft(np.fft.fft(values) * gain).real

    sharp = np.maximum(filtered(counts, spectrum / (spectrum**2 + 0.01)), 0)
    used = slice(156, 356)
    expected = filtered(sharp * bins, spectrum)[used] / filtered(sharp, spectrum)[used]
    return logs.min() + width * np.interp(places, bins[used], expected)


def unevenness_as_in_itk(ratio):
    """About a running mean in float32, which stalls."""
    mean, squares = 0.0, 0.0
    for count, value in enumerate(ratio.tolist(), 1):
        squares += (value - mean) ** 2 * (count - 1) / count
        mean = float(np.float32(mean + (value - mean) / count))
    return np.sqrt(squares / (ratio.size - 1)) / mean


def plain_field(image, iterations, tolerance, variation=unevenness_as_in_itk):
    inside = image > 0
    total, residuals = np.zeros(image.shape), np.zeros(image.shape)
    for level, count in enumerate(iterations):
        bases = [basis(n, 2**level) for n in image.shape]
        weights = along_axes([b.T**2 for b in bases], inside)
        for _ in range(count):
            logs = np.log(image[inside], dtype=float) - total[inside]
            residuals[inside] = logs - sharpened(logs)
            sums = along_axes([b.T**3 / (b**2).sum(1) for b in bases], residuals)
            lattice = np.divide(sums, weights, out=np.zeros_like(sums), where=weights > 1.2e-8)
            change = along_axes(bases, lattice)
            total += change
            if variation(np.exp(-change[inside])) <= tolerance:
                break
    return np.exp(total)


@pytest.mark.parametrize("shape", [(14, 21, 35), (40, 51)])
@pytest.mark.parametrize("tolerance", [0, 0.004])
def test_agrees_with_plain_arithmetic(rng, device, shape, tolerance):
    image, _ = phantom(rng, shape)
    found = field_of(image, shrink=1, iterations=(6, 4, 3), tolerance=tolerance)
    assert_allclose(found, plain_field(image, (6, 4, 3), tolerance), rtol=1e-4)


def test_a_large_volume_stops_where_itk_does(rng, device):
    image, _ = phantom(rng, (70, 64, 64))
    image = np.sqrt(np.sqrt(image)) * np.linspace(1, 1.02, 70, dtype=np.float32)[:, None, None]
    expected = plain_field(image, [9], 0.00102)
    assert_allclose(field_of(image, shrink=1, iterations=9, tolerance=0.00102), expected, rtol=1e-4)
    assert abs(plain_field(image, [9], 0.00102, unevenness) / expected - 1).max() > 1e-3


@pytest.mark.parametrize(
    "options",
    [
        {"shrink": 1, "iterations": (50, 50)},
        {"shrink": 2, "iterations": (50, 50), "tolerance": 1e-4},
        {"shrink": 2, "iterations": 100, "spline_distance": 70, "spacing": (3, 2, 2)},
    ],
)
def test_finds_a_known_field(rng, device, options):
    image, field = phantom(rng)
    found = np.empty_like(image)
    result = volfilt.n4(image, bias_field=found, **options)
    assert unevenness((found / field)[image > 0]) < unevenness(field[image > 0]) / 5
    assert_array_equal(result, image / found)


def test_has_the_same_bits_everywhere(rng, device):
    # The first has enough voxels for the long bands, and for every block of a GPU.
    for shape, options in [((70, 130, 121), {"shrink": 1, "iterations": (2, 2)}), (SHAPE, {})]:
        image, _ = phantom(rng, shape)
        assert_array_equal(volfilt.n4(image, threads=1, **options), volfilt.n4(image, **options))


def test_a_gpu_gives_the_bits_of_the_cpu(rng, gpu):
    image, _ = phantom(rng, (120, 200, 181))
    for options in ({}, {"shrink": 1, "iterations": (3, 2, 2)}):
        found = [field_of(image, device=each, **options) for each in ("cpu", "cuda:0")]
        assert_array_equal(*found)


def test_fits_only_in_the_mask_and_divides_everywhere(rng, device):
    image, _ = phantom(rng)
    mask = (image > 0) & (np.arange(SHAPE[2]) < 25)
    expected = field_of(image * mask, **QUICK)
    assert_array_equal(volfilt.n4(image, mask=mask, **QUICK), image / expected)


@pytest.mark.parametrize("bad", [0, -5, np.nan, np.inf])
def test_leaves_out_what_has_no_logarithm(rng, device, bad):
    image, _ = phantom(rng)
    mask = image > 0
    image[10:14, 20:24, 15:19] = 0
    expected = field_of(image, **QUICK)
    image[10:14, 20:24, 15:19] = bad
    assert_array_equal(volfilt.n4(image, **QUICK), image / expected)
    with pytest.warns(volfilt.FilterWarning, match="n4 left those voxels out"):
        assert_array_equal(field_of(image, mask=mask, **QUICK), expected)


@pytest.mark.parametrize("shape", [(5, 64, 70), (64, 2, 70), (64, 70, 1), (64, 70), (300,)])
def test_a_short_axis_shrinks_less(rng, device, shape):
    field = np.exp(np.linspace(-0.1, 0.1, max(shape)))
    field = np.broadcast_to(field.reshape([n if n == max(shape) else 1 for n in shape]), shape)
    image = field * rng.choice([50, 100], shape)
    assert unevenness(field_of(image, iterations=(50, 50)) / field) < unevenness(field) / 4


@pytest.mark.parametrize("shape", [SHAPE, (1, 1, 1)])
def test_a_constant_image_stays_as_it_is(device, shape):
    assert_array_equal(volfilt.n4(np.full(shape, 7, np.int16)), np.full(shape, 7, np.float32))


def test_refuses_to_fit_to_nothing(rng, device):
    image, _ = phantom(rng)
    volfilt.n4(image, iterations=0)
    with pytest.raises(ValueError, match="the mask is empty"):
        volfilt.n4(image, mask=np.zeros(SHAPE))
    with pytest.raises(ValueError, match="no voxel in it is positive"):
        volfilt.n4(image, mask=image == 0)
    with pytest.raises(ValueError, match="in one of the frames, no voxel is positive"):
        volfilt.n4(np.stack([image, -image]), axes=(1, 2, 3), **QUICK)


@pytest.mark.parametrize("frame_axis", [0, 3])
@pytest.mark.parametrize(("dtype", "order"), [("float32", "C"), ("float64", "C"), ("float32", "F")])
def test_each_frame_has_its_own_field(rng, device, frame_axis, dtype, order):
    frames = [phantom(rng, (9, 12, 14))[0] for _ in range(9)]
    series = np.stack(frames, frame_axis)
    fields = np.empty(series.shape, dtype, order)
    axes = [axis for axis in range(4) if axis != frame_axis]
    result = volfilt.n4(series, axes=axes, bias_field=fields, **QUICK)
    assert_array_equal(fields, np.stack([field_of(each, **QUICK) for each in frames], frame_axis))
    assert_array_equal(result, series / fields.astype(np.float32))


def test_the_field_lies_on_the_grid_of_its_step(rng, device):
    image, _ = phantom(rng)
    field = np.empty((20, 30, 25), np.float32)
    chain = [
        steps.Crop(start=3, size=field.shape),
        steps.N4(bias_field=field, **QUICK),
        steps.Crop(start=5, size=4),
        steps.Normalize(),
    ]
    assert abs(volfilt.run(image, chain).mean()) < 1e-5
    assert_array_equal(field, field_of(image[3:23, 3:33, 3:28], **QUICK))


def test_a_batch_on_a_stream(rng, gpu, import_peer):
    cupy = import_peer("cupy")
    series = np.stack([phantom(rng)[0] for _ in range(3)])
    mask = series[0] > 0
    series[1, 15, 20, 20] = -1
    options = {"axes": (1, 2, 3), **QUICK}
    fields = cupy.empty(series.shape, np.float32)
    with pytest.warns(volfilt.FilterWarning, match="left those voxels out"):
        expected = field_of(series, mask=mask, device="cpu", **options)
    with pytest.warns(volfilt.FilterWarning, match="left those voxels out"):
        result = volfilt.n4(cupy.asarray(series), mask=mask, bias_field=fields, **options)
    assert_array_equal(fields.get(), expected)
    assert_array_equal(result.get(), series / expected)


def test_stops_on_a_signal(rng, device):
    def give_up(*_):
        raise TimeoutError

    image, _ = phantom(rng)
    expected = volfilt.n4(image, **QUICK)
    previous = signal.signal(signal.SIGALRM, give_up)
    signal.setitimer(signal.ITIMER_REAL, 0.1)
    with pytest.raises(TimeoutError):
        volfilt.n4(image, iterations=[1_000_000] * 3)
    signal.signal(signal.SIGALRM, previous)
    assert_array_equal(volfilt.n4(image, **QUICK), expected)


def test_dask_needs_each_frame_whole(rng):
    image, _ = phantom(rng)
    series = da.from_array(np.stack([image, image]), (1, *SHAPE))
    result = volfilt.n4(series, mask=image > 0, axes=(1, 2, 3), **QUICK)
    assert_array_equal(result.compute()[1], volfilt.n4(image, **QUICK))
    with pytest.raises(ValueError, match="it fits one field"):
        volfilt.n4(da.from_array(image, 20))
    with pytest.raises(TypeError, match="takes no bias_field"):
        volfilt.n4(da.from_array(image), bias_field=np.empty(SHAPE))


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"shrink": 0}, ValueError, "shrink must be from 1"),
        ({"iterations": [5] * 13}, ValueError, "1 to 12 levels"),
        ({"iterations": [5] * 12}, ValueError, "use fewer levels"),
        ({"iterations": (5, 1.5)}, TypeError, "must be an integer"),
        ({"tolerance": -1}, ValueError, "0 or more"),
        ({"spline_distance": 0}, ValueError, "above 0"),
        ({"spline_distance": 0.5}, ValueError, "a voxel is 1 mm"),
        ({"bias_field": np.empty((3, 3))}, ValueError, "bias_field must have shape"),
        ({"bias_field": np.empty(SHAPE, int)}, TypeError, "real numbers"),
        ({"bias_field": np.broadcast_to(1.0, SHAPE)}, ValueError, "read-only"),
        ({"bias_field": True}, TypeError, "must be an array"),
    ],
)
def test_refuses_wrong_options(options, error, message):
    with pytest.raises(error, match=message):
        volfilt.n4(np.ones(SHAPE), **options)


def test_the_field_may_not_be_the_input():
    image = np.ones(SHAPE)
    with pytest.raises(ValueError, match="overlaps"):
        volfilt.n4(image, bias_field=image)


@pytest.mark.parametrize("order", "CF")
def test_the_field_may_not_be_another_result(order):
    image, field = np.ones(SHAPE), np.empty(SHAPE, order=order)
    with pytest.raises(ValueError, match="overlaps"):
        volfilt.n4(image, bias_field=field, out=field)
    with pytest.raises(ValueError, match="overlaps"):
        volfilt.run(image, [steps.N4(bias_field=field)] * 2)
