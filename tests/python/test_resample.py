"""`resample` and `warp`, against SciPy and scikit-image."""

import itertools

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage
from scipy.spatial.transform import Rotation
from skimage.transform import resize

import volfilt
from volfilt import steps

MODES = {
    "clamp": "nearest",
    "zero": "grid-constant",
    "wrap": "grid-wrap",
    "reflect": "reflect",
    "mirror": "mirror",
}
ORDERS = {"nearest": 0, "linear": 1, "cubic": 3}
INTERPOLATIONS = [*ORDERS, "sinc", "label"]
TYPES = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "f4", "f8"]


def turning(rng, shape):
    """A rotation about the centre, with some shear and perhaps a mirror."""
    axes = len(shape)
    linear = Rotation.random(random_state=rng).as_matrix()[:axes, :axes] + 0.2 * np.eye(axes, k=1)
    linear *= rng.choice([-1, 1]) * rng.uniform(0.7, 1.3)
    centre = (np.array(shape) - 1) / 2
    return np.column_stack([linear, centre - linear @ centre + rng.uniform(-1, 1, axes)])


def mapped(matrix, points):
    return np.moveaxis(np.moveaxis(points, 0, -1) @ matrix[:, :-1].T + matrix[:, -1], -1, 0)


def centres(old, new):
    """Of a grid with the same outer faces."""
    lines = [(np.arange(m) + 0.5) * n / m - 0.5 for n, m in zip(old, new, strict=True)]
    return np.array(np.meshgrid(*lines, indexing="ij"))


def is_inside(points, shape):
    return np.all([(p >= -0.5) & (p < n - 0.5) for p, n in zip(points, shape, strict=True)], 0)


def sampled(array, points, order, boundary="clamp", fill=0):
    # SciPy's own prefilter is only approximate at the faces, so the rule is laid out here.
    modes = {"clamp": "edge", "zero": "constant", "reflect": "symmetric", "mirror": "reflect"}
    padded = np.pad(array.astype(float), 30, modes.get(boundary, boundary))
    values = ndimage.map_coordinates(padded, points + 30, order=order)
    return np.where(is_inside(points, array.shape), values, fill)


def voted(labels, points, fill=0):
    each = np.unique(labels)
    weights = [sampled(labels == label, points, 1).round(9) for label in each]
    return np.where(is_inside(points, labels.shape), each[np.argmax(weights, 0)], fill)


def blocks(rng, values, shape=(7, 9, 11)):
    return rng.choice(values, shape).repeat(2, 0).repeat(3, 2)


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("interpolation", ORDERS)
def test_a_new_shape_is_scipys_zoom(volume, device, interpolation, boundary):
    for shape in [(27, 19, 71), (5, 18, 9), (13, 1, 301)]:
        expected = ndimage.zoom(
            volume.astype(float),
            np.divide(shape, volume.shape),
            order=ORDERS[interpolation],
            mode=MODES[boundary],
            grid_mode=True,
        )
        # At a tie, SciPy's own rounding picks the voxel.
        decided = np.all(np.abs(centres(volume.shape, shape) % 1 - 0.5) > 1e-9, 0)
        keep = decided if interpolation == "nearest" else ...
        for array in (volume, np.asfortranarray(volume)):
            result = volfilt.resample(
                array, shape=shape, interpolation=interpolation, boundary=boundary
            )
            assert result.dtype == np.float32
            assert_allclose(result[keep], expected[keep], 0, 2e-6)


@pytest.mark.parametrize("boundary", MODES)
@pytest.mark.parametrize("interpolation", ORDERS)
def test_any_affine_map(rng, device, interpolation, boundary):
    for shape in [(13, 18, 40), (1, 5, 3), (21, 34), (2, 2, 2)]:
        array, matrix = rng.random(shape), turning(rng, shape)
        points = mapped(matrix, np.indices(shape))
        expected = sampled(array, points, ORDERS[interpolation], boundary, -3)
        options = {"interpolation": interpolation, "boundary": boundary, "fill": -3}
        for dtype, bound in [("f8", 1e-12), ("f4", 2e-6)]:
            for order in "CF":
                result = volfilt.resample(array.astype(dtype, order), transform=matrix, **options)
                assert_allclose(result, expected, 0, bound)


@pytest.mark.parametrize("boundary", MODES)
def test_cubic_shrinking_along_the_axes(rng, device, boundary, caplog):
    """The CPU has a method of its own for this. Axes flip, stay, are short, and run past a face."""
    caplog.set_level("DEBUG", "volfilt")
    for shape, dtype in [((40, 90, 260), "i2"), ((3, 70, 9), "f4"), ((33, 30, 1), "u1")] * 2:
        array = rng.uniform(0, 200, shape).astype(dtype)
        step = rng.choice([1, 1.3, 2]), rng.uniform(1.9, 2.6), rng.uniform(1.3, 2.6)
        new_shape = tuple(np.ceil(np.divide(shape, step)).astype(int))
        signs = rng.choice([-1, 1], 3)
        shift = rng.integers(-1, 2, 3) * (np.array(shape) // 8)
        matrix = np.column_stack([np.diag(signs), (signs < 0) * (np.array(shape) - 1) + shift])
        options = {"interpolation": "cubic", "boundary": boundary, "fill": -7, "device": device}
        grid = {"shape": new_shape, "transform": matrix}
        result = volfilt.resample(array, **grid, **options)
        expected = sampled(array, mapped(matrix, centres(shape, new_shape)), 3, boundary, -7)
        assert_allclose(result, expected, rtol=0, atol=2e-6 * 200)
        assert_array_equal(volfilt.resample(array, **grid, **options, threads=1), result)
    assert ("with its prefilter" in caplog.text) == (device == "cpu" and boundary != "wrap")


@pytest.mark.filterwarnings("ignore:.*NaN")
def test_cubic_shrinking_spreads_a_nan_over_the_voxels_that_read_it(device):
    array = np.ones((64, 64, 64), np.float32)
    array[31, 40, 5] = np.nan
    result = volfilt.resample(array, shape=25, interpolation="cubic", device=device)
    distances = abs(centres(array.shape, result.shape).T - [31, 40, 5]).T
    assert_array_equal(np.isnan(result), np.all(distances < 14, 0))


@pytest.mark.parametrize("boundary", ["clamp", "zero", "mirror"])
def test_cubic_shrinking_has_the_same_bits_in_chunks_and_batches(rng, boundary):
    frames = rng.random((2, 70, 80, 50), np.float32)
    options = {
        "shape": (31, 37, 24),
        "interpolation": "cubic",
        "boundary": boundary,
        "device": "cpu",
    }
    expected = [volfilt.resample(frame, **options) for frame in frames]
    assert_array_equal(volfilt.resample(frames, axes=(1, 2, 3), **options), expected)
    lazy = volfilt.resample(da.from_array(frames[0], (20, 33, 25)), **options)
    assert_array_equal(lazy.compute(), expected[0])


def test_cubic_shrinking_of_a_batch_of_slices_has_the_bits_of_each(rng):
    slices = rng.random((3, 1, 60, 60), np.float32)
    options = {"new_spacing": (4, 1.1, 1.1), "interpolation": "cubic", "device": "cpu"}
    expected = [volfilt.resample(each, **options) for each in slices]
    assert_array_equal(volfilt.resample(slices, axes=(1, 2, 3), **options), expected)


def test_a_matrix_means_what_it_does_to_scipy(rng, volume, device):
    matrix = np.vstack([turning(rng, volume.shape), [0, 0, 0, 1]])
    expected = ndimage.affine_transform(volume.astype(float), matrix, mode="mirror")
    inside = is_inside(mapped(matrix[:3], np.indices(volume.shape)), volume.shape)
    result = volfilt.resample(
        volume, transform=matrix.tolist(), interpolation="cubic", boundary="mirror"
    )
    assert_allclose(result, expected * inside, 0, 2e-6)


def test_sinc_is_the_lanczos_window_of_radius_3(rng, device):
    array = rng.random((6, 9, 11))
    zoom = centres(array.shape, (7, 20, 11))
    matrix = turning(rng, array.shape)
    for points, options in [
        (zoom, {"shape": zoom.shape[1:]}),
        (mapped(matrix, np.indices(array.shape)), {"transform": matrix}),
    ]:
        expected = np.zeros(points.shape[1:])
        for step in itertools.product(range(-2, 4), repeat=3):
            voxels = np.floor(points).astype(int) + np.reshape(step, (3, 1, 1, 1))
            weight = np.prod(np.sinc(points - voxels) * np.sinc((points - voxels) / 3), 0)
            expected += weight * array.flat[np.ravel_multi_index(voxels, array.shape, "clip")]
        expected *= is_inside(points, array.shape)
        for dtype, bound in [("f8", 1e-12), ("f4", 2e-6)]:
            result = volfilt.resample(array.astype(dtype), interpolation="sinc", **options)
            assert_allclose(result, expected, 0, bound)


@pytest.mark.parametrize("dtype", TYPES)
def test_labels_take_the_largest_weight_and_the_smaller_on_a_tie(rng, device, dtype):
    values = np.array([0, 2, 4, 100] if dtype[0] == "u" else [-7, -2, 0, 4, 100], dtype)
    if np.dtype(dtype).kind != "f":
        values[-1] = np.iinfo(dtype).max
    labels = blocks(rng, values)
    for shape in [(28, 18, 66), (7, 6, 22), (21, 9, 50)]:
        result = volfilt.resample(labels, shape=shape, interpolation="label")
        assert result.dtype == dtype
        assert_array_equal(result, voted(labels, centres(labels.shape, shape)))
    matrix = turning(rng, labels.shape)
    result = volfilt.resample(labels, transform=matrix, interpolation="label", fill=9)
    assert_array_equal(result, voted(labels, mapped(matrix, np.indices(labels.shape)), 9))


def test_a_mask_stays_one_and_labels_that_would_mix_get_a_warning(rng, device):
    labels = blocks(rng, np.uint8([0, 2, 4]))
    mask = volfilt.resample(labels == 2, shape=20)
    assert mask.dtype == bool
    assert_array_equal(mask, voted(labels == 2, centres(labels.shape, mask.shape)))
    for mix in [
        steps.Resample(shape=20),
        steps.Resample(shape=5, antialias=True),
        steps.Warp(np.zeros((3, *labels.shape))),
    ]:
        with pytest.warns(volfilt.FilterWarning, match='labels.*interpolation="label"'):
            volfilt.run(labels, [mix])
    twice = volfilt.run(
        labels == 2, [steps.Resample(transform=2 * np.eye(3), fill=-1), steps.Resample(shape=20)]
    )
    assert set(np.unique(twice)) == {-1, 0, 1}
    assert volfilt.resample(labels, shape=20, interpolation="nearest", fill=-1).dtype == np.float32


@pytest.mark.parametrize("spacing", [0.7, np.float32(0.7), np.float32(0.9)])
def test_every_tie_goes_up(rng, device, spacing):
    array = rng.integers(0, 9999, (8, 30, 400), np.int16)
    twice = round(2 * float(spacing), 1)
    result = volfilt.resample(array, spacing=spacing, new_spacing=twice, interpolation="nearest")
    assert_array_equal(result, array[1::2, 1::2, 1::2])
    swap = np.array([[0, 0, 1 / 3, 0.5], [1, 0, 0, 0.5], [0, 1, 0, 0.5]])
    result = volfilt.resample(array, transform=swap, interpolation="nearest")
    assert_array_equal(result[:, :, :21:3], array[1:8, 1:9, 1:31].transpose(1, 2, 0))


def test_a_spacing_is_exact_and_keeps_the_centre(device):
    spacing = np.array([2.5, 0.1, 0.7])
    shape = np.array([9, 25, 40])
    ramp = np.tensordot(spacing * [1, 50, -3], np.indices(shape), 1)
    for new, lengths in [((1, 0.01, 3), (23, 250, 9)), (100, (1, 1, 1))]:
        result = volfilt.resample(ramp, spacing=spacing, new_spacing=new)
        assert result.shape == lengths
        lines = [
            ((np.arange(m) - (m - 1) / 2) * step + (n - 1) / 2 * old).clip(0, (n - 1) * old)
            for m, step, n, old in zip(
                lengths, np.broadcast_to(new, 3), shape, spacing, strict=True
            )
        ]
        z, y, x = np.meshgrid(*lines, indexing="ij")
        assert_allclose(result, z + 50 * y - 3 * x, 0, 1e-11)
    assert volfilt.resample(ramp, spacing=spacing, new_spacing=("1vox", 0.5, "2vox")).shape == (
        9,
        5,
        20,
    )


@pytest.mark.filterwarnings("ignore:.*(NaN|infinity)")
@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_an_axis_that_stays_is_not_touched(volume, device, interpolation):
    volume[4, 5, 6], volume[7, 2, 3] = np.nan, np.inf
    assert_array_equal(volfilt.resample(volume, interpolation=interpolation), volume)
    whole = volfilt.resample(volume, shape=(13, 30, 17), interpolation=interpolation)
    frames = volfilt.resample(volume, shape=(30, 17), axes=(1, 2), interpolation=interpolation)
    assert_array_equal(whole, frames)
    assert np.isfinite(np.delete(whole, [4, 7], 0)).all()


def test_linear_keeps_a_constant_exact(rng, device):
    air = np.full((9, 20, 70), -1000.3, np.float32)
    assert_array_equal(volfilt.resample(air, shape=(20, 7, 99)), air[0, 0, 0])
    turned = volfilt.resample(air, transform=turning(rng, air.shape), fill=-1000.3)
    assert_array_equal(turned, air)


def test_antialias_is_scikit_images(volume, device):
    for shape in [(4, 18, 50), (6, 5, 7)]:
        expected = resize(volume.astype(float), shape, 1, "edge", anti_aliasing=True)
        assert_allclose(volfilt.resample(volume, shape=shape, antialias=True), expected, 0, 2e-6)


@pytest.mark.parametrize("interpolation", ORDERS)
def test_a_list_of_transforms_interpolates_once(rng, device, interpolation):
    array, spacing = rng.random((12, 15, 40)), np.reshape([2, 0.5, 1.25], (3, 1, 1, 1))
    shape = (9, 21, 35)
    first, second = rng.normal(0, 1, (3, *shape)), rng.normal(0, 1, (3, *array.shape)).astype("f4")
    matrix = turning(rng, np.multiply(array.shape, spacing.flat))
    points = mapped(matrix, centres(array.shape, shape) * spacing + first)
    points += [sampled(component, points / spacing, 1) for component in second]
    result = volfilt.resample(
        array,
        shape=shape,
        spacing=spacing.ravel(),
        transform=[first, matrix, second],
        interpolation=interpolation,
    )
    assert_allclose(result, sampled(array, points / spacing, ORDERS[interpolation]), 0, 1e-11)


def test_warp_has_every_interpolation_a_fill_and_a_grid(rng, volume, device):
    like = np.empty((20, 9, 31))
    field = rng.normal(0, 2, (3, *like.shape))
    points = centres(volume.shape, like.shape) + field
    result = volfilt.warp(volume, field, interpolation="cubic", fill=-1000, like=like)
    assert_allclose(result, sampled(volume, points, 3, fill=-1000), 0, 2e-6)
    labels = (volume * 5).astype(np.uint8)
    result = volfilt.warp(labels, field, interpolation="label", like=like)
    assert_array_equal(result, voted(labels, points))
    assert_array_equal(
        volfilt.warp(volume, field, interpolation="sinc", like=like),
        volfilt.resample(volume, transform=field, interpolation="sinc", like=like),
    )


@pytest.mark.parametrize("interpolation", ["linear", "cubic", "label"])
def test_slabs_give_the_same_bits(rng, gpu, interpolation):
    array = rng.random((400, 40, 50), np.float32)
    tilt = np.column_stack([Rotation.from_rotvec([0.3, 0.1, 0]).as_matrix(), [2, 3, -8]])
    field = rng.uniform(-3, 3, (3, *array.shape)).astype(np.float32)
    for options in [{"shape": (555, 30, 77)}, {"transform": tilt}, {"transform": [field, tilt]}]:
        options |= {"interpolation": interpolation, "device": "cuda"}
        whole = volfilt.resample(array, **options)
        assert_array_equal(volfilt.resample(array, gpu_memory=array.nbytes, **options), whole)


@pytest.mark.parametrize("boundary", ["clamp", "wrap", "mirror"])
@pytest.mark.parametrize("interpolation", INTERPOLATIONS)
def test_dask_chunks_give_the_same_bits(rng, interpolation, boundary):
    array = rng.random((2, 90, 11, 70), np.float32)
    lazy = da.from_array(array, (1, 20, -1, (30, 5, 35)))
    chain = [
        steps.Gaussian(1, boundary=boundary),
        steps.Resample(shape=(131, 20, 33), interpolation=interpolation, boundary=boundary),
        steps.Median(1),
        steps.ApplyMask(rng.random((131, 20, 33)) < 0.5),
    ]
    for some in (chain, chain[1:2]):
        result = volfilt.run(lazy, some, axes=(1, 2, 3), device="cpu")
        assert result.numblocks[1] > 1
        assert_array_equal(result, volfilt.run(array, some, axes=(1, 2, 3), device="cpu"))


def test_dask_crops_pads_and_flips_across_chunks(volume):
    chain = [steps.Pad(3, boundary="reflect"), steps.Reorient("LAI"), steps.Crop(start=1, size=15)]
    result = volfilt.run(da.from_array(volume, 5), chain, orientation="RAS")
    assert_array_equal(result, np.pad(volume, 3, "symmetric")[::-1, :, ::-1][1:16, 1:16, 1:16])


def test_dask_takes_other_transforms_in_one_piece(rng, volume):
    transforms = [rng.normal(0, 1, (3, *volume.shape)), turning(rng, volume.shape)]
    expected = volfilt.resample(volume, transform=transforms, like=np.empty((5, 6, 7)))
    lazy = da.from_array(volume, -1)
    assert_array_equal(
        volfilt.resample(lazy, transform=transforms, like=da.ones((5, 6, 7))), expected
    )
    with pytest.raises(ValueError, match=r"turns its axes.*rechunk"):
        volfilt.resample(lazy.rechunk(5), transform=transforms[1])


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"new_spacing": 0}, ValueError, "new_spacing: '0.0' is not a spacing above 0"),
        ({"shape": (3, 0, 3)}, ValueError, "shape: '0' is not"),
        ({"shape": 5, "new_spacing": 1}, TypeError, "only one of new_spacing, shape and like"),
        ({"new_spacing": 1e-12}, ValueError, "limit on an axis"),
        ({"new_spacing": 1e40}, ValueError, "is over 1e.09 voxels"),
        ({"new_spacing": 2e-4}, MemoryError, "cannot allocate"),
        ({"transform": np.ones((3, 3))}, ValueError, "singular"),
        ({"transform": np.eye(3) * np.nan}, ValueError, "NaN"),
        ({"transform": np.ones((4, 4))}, ValueError, "last row"),
        ({"transform": np.eye(2)}, ValueError, r"matrix of shape \(3, 3\)"),
        ({"transform": np.zeros((3, 4, 4, 4))}, ValueError, "as large as the input or"),
        ({"transform": "affine.mat"}, TypeError, "only the command line"),
        ({"like": (3, 4, 5)}, TypeError, "like must be an array"),
        ({"shape": 4, "antialias": True, "interpolation": "label"}, ValueError, "mix labels"),
    ],
)
def test_bad_input_names_its_cause(volume, options, error, message):
    with pytest.raises(error, match=message):
        volfilt.resample(volume, **options)


def test_a_grid_beside_the_image_gets_a_warning(volume, device):
    with pytest.warns(volfilt.FilterWarning, match="does not overlap the image"):
        result = volfilt.resample(volume, transform=np.eye(3, 4) + 99 * np.eye(3, 4, 3), fill=5)
    assert_array_equal(result, 5)


def test_a_field_beside_the_grid_gets_a_warning(volume):
    with pytest.warns(volfilt.FilterWarning, match="lies outside the field"):
        away = np.eye(3, 4) + 99 * np.eye(3, 4, 3)
        volfilt.resample(
            volume, transform=[away, np.ones((3, *volume.shape)), 2 * np.eye(3, 4) - away]
        )


def test_a_matrix_in_a_chain_counts_from_its_own_input(rng, volume):
    turn = steps.Resample(transform=turning(rng, (8, 8, 8)))
    chained = volfilt.run(volume, [steps.Crop(start=4, size=8), turn])
    assert_allclose(chained, volfilt.run(volume[4:12, 4:12, 4:12], [turn]), 0, 1e-6)


def test_a_mask_of_the_old_grid_is_refused_after_resampling(volume):
    with pytest.raises(ValueError, match="after resampling"):
        volfilt.run(volume, [steps.Resample(shape=20), steps.ApplyMask(volume > 0.5)])
