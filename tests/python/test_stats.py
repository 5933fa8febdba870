import numpy as np
import pytest
from scipy import ndimage

import volfilt

SHAPE = (9, 14, 71)
SPACING = (2.5, 0.5, 0.75)
INTEGERS = ["uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64"]
TYPES = [*INTEGERS, "float32", "float64"]
INTENSITIES = ["mean", "sd", "min", "max", "median"]


def expect_as_numpy(found, image, labels=None, spacing=1):
    names = [None] if labels is None else np.unique(labels[labels != 0]).tolist()
    assert [region["label"] for region in found] == names
    spacing = np.broadcast_to(spacing, image.ndim)
    for region, name in zip(found, names, strict=True):
        inside = np.ones(image.shape, bool) if labels is None else labels == name
        values = image[inside].astype(np.float64)
        values = values[~np.isnan(values)]
        (box,) = ndimage.find_objects(inside.astype(np.uint8))
        assert region == {
            "label": name,
            "voxels": inside.sum(),
            "volume": pytest.approx(inside.sum() * spacing.prod()),
            "mean": pytest.approx(values.mean(), rel=1e-12),
            "sd": pytest.approx(values.std(), rel=1e-9),
            "min": values.min(),
            "max": values.max(),
            "median": np.median(values),
            "centroid": pytest.approx(list(ndimage.center_of_mass(inside) * spacing)),
            "bounds": [[part.start for part in box], [part.stop - 1 for part in box]],
        }


@pytest.fixture
def image(rng):
    return rng.normal(10, 100, SHAPE).astype(np.float32)


@pytest.fixture
def labels(rng):
    """Runs of many lengths."""
    return ndimage.maximum_filter1d(rng.integers(0, 60, SHAPE), 9) % 7


@pytest.mark.parametrize("dtype", TYPES)
def test_each_type_of_image_and_of_labels(device, rng, labels, dtype):
    image = rng.uniform(0 if dtype[0] == "u" else -120, 120, SHAPE).astype(dtype)
    found = volfilt.stats(image, labels.astype(dtype), spacing=SPACING)
    expect_as_numpy(found, image, labels, SPACING)


@pytest.mark.parametrize(
    "shape", [(1,), (2,), (33,), (5, 64), (1, 7, 1), (67, 91, 95), (68, 91, 95)]
)
def test_a_whole_image(device, rng, shape):
    image = rng.normal(size=shape)
    expect_as_numpy(volfilt.stats(image, spacing=2), image, spacing=2)


@pytest.mark.parametrize("kind", ["few values", "constant", "sorted", "with NaN"])
def test_large_regions_beside_small(device, rng, kind):
    image = rng.normal(size=(80, 90, 100)).astype(np.float32)
    if kind == "few values":
        image = image.round()
    elif kind == "constant":
        image[:] = -3
    elif kind == "sorted":
        image = np.sort(image, axis=None).reshape(image.shape)
    else:
        image[image > 1] = np.nan
    labels = np.ones(image.shape, np.uint8)
    labels[:, :, :3] = 2
    expect_as_numpy(volfilt.stats(image, labels), image, labels)


def test_sparse_and_negative_labels(device, image, labels):
    labels = np.array([0, 1, 2_000_000, -1, -(2**63), 2**63 - 1, 2**63 - 2])[labels]
    expect_as_numpy(volfilt.stats(image, labels), image, labels)


def test_a_label_for_each_voxel(device, image):
    found = volfilt.stats(image, np.arange(1, image.size + 1).reshape(SHAPE) << 20)
    assert [region["median"] for region in found] == image.ravel().tolist()
    assert {(region["voxels"], region["sd"]) for region in found} == {(1, 0)}


def test_masks(device, image):
    expect_as_numpy(volfilt.stats(image, image > 0), image, image > 0)
    assert volfilt.stats(image, np.zeros(SHAPE, bool)) == []


def test_any_layout(device, image, labels):
    for view in (np.asfortranarray(image), image[::-1], image[:, ::2, 3:], image.swapaxes(0, 1)):
        names = np.resize(labels, view.shape)
        expect_as_numpy(volfilt.stats(view, names, spacing=SPACING), view, names, SPACING)


def test_nan_is_left_out(device, image, labels):
    image[image > 50] = np.nan
    expect_as_numpy(volfilt.stats(image, labels), image, labels)
    image[labels == 1] = np.nan
    empty = volfilt.stats(image, labels)[0]
    assert empty["voxels"] == (labels == 1).sum()
    assert np.isnan([empty[name] for name in INTENSITIES]).all()


@pytest.mark.parametrize(
    ("values", "expected"),
    [
        ([1, 2, np.inf], [np.inf, np.nan, 1, np.inf, 2]),
        ([-np.inf, 2, np.inf], [np.nan, np.nan, -np.inf, np.inf, 2]),
        ([-1.5e308, 1.5e308], [0, 1.5e308, -1.5e308, 1.5e308, 0]),
        ([1e15, 1e15 + 2], [1e15 + 1, 1, 1e15, 1e15 + 2, 1e15 + 1]),
    ],
)
def test_extreme_values(device, values, expected):
    (found,) = volfilt.stats(np.array(values))
    np.testing.assert_array_equal([found[name] for name in INTENSITIES], expected)


def test_labels_must_be_whole(device, image, labels):
    volfilt.stats(image, labels)
    for odd in (np.float32(0.5), np.nan, np.inf, 1e30, np.uint64(2**63)):
        names = labels.astype(type(odd))
        names[-1, -1, -1] = odd
        with pytest.raises(ValueError, match="labels are whole numbers"):
            volfilt.stats(image, names)


def test_wrong_shapes(image, labels):
    with pytest.raises(ValueError, match="labels must have shape"):
        volfilt.stats(image, labels[1:])
    with pytest.raises(ValueError, match="for each frame"):
        volfilt.stats(image[None])


def test_threads_change_no_bit(rng):
    image = rng.normal(size=(80, 90, 100))
    assert volfilt.stats(image, device="cpu", threads=1) == volfilt.stats(image, device="cpu")


def test_the_device_changes_no_bit(gpu, image, labels):
    assert volfilt.stats(image, labels, device="cuda") == volfilt.stats(image, labels, device="cpu")


def test_too_little_gpu_memory(gpu, image):
    with pytest.raises(MemoryError):
        volfilt.stats(image, device="cuda", gpu_memory=1000)


def test_cupy(gpu, import_peer, image, labels):
    cupy = import_peer("cupy")
    for names in (labels, cupy.asarray(labels)):
        expect_as_numpy(volfilt.stats(cupy.asarray(image), names), image, labels)


def test_torch(gpu, import_peer, image, labels):
    torch = import_peer("torch")
    for place in ("cpu", "cuda"):
        tensors = [torch.as_tensor(array, device=place) for array in (image, labels)]
        expect_as_numpy(volfilt.stats(*tensors, spacing=SPACING), image, labels, SPACING)
