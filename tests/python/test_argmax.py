"""`resample_argmax`, against resampling each class."""

import warnings

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage

import volfilt


def by_class(scores, shape):
    wide = scores.astype(np.promote_types(scores.dtype, np.float32))
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        axes = range(1, scores.ndim)
        return volfilt.resample(wide, shape=shape, axes=axes, interpolation="linear").argmax(0)


def smooth(rng, classes, shape=(9, 14, 45)):
    return ndimage.gaussian_filter(rng.normal(0, 90, (classes, *shape)), (0, *[3] * len(shape)))


def one_hot(rng, classes, shape=(9, 14, 45)):
    truth = smooth(rng, classes, shape).argmax(0)
    return 10 * (truth == np.arange(classes).reshape(-1, 1, 1, 1)) + rng.random((classes, *shape))


def ties(rng, classes):
    return rng.integers(0, 3, (classes, 4, 5, 12)).repeat(3, 3)


@pytest.mark.parametrize("dtype", ["f2", "f4", "f8"])
@pytest.mark.parametrize("make", [smooth, one_hot, ties])
def test_it_equals_resampling_each_class(rng, device, make, dtype):
    for classes, shape in [
        (1, (3, 4, 5)),
        (3, (20, 31, 70)),
        (32, (19, 33, 101)),
        (70, (4, 14, 9)),
        (300, (9, 20, 50)),
    ]:
        scores = make(rng, classes).astype(dtype)
        labels = volfilt.resample_argmax(scores, shape)
        assert labels.dtype == (np.uint8 if classes <= 256 else np.uint16)
        assert_array_equal(labels, by_class(scores, shape))


def test_it_agrees_with_scipy_where_the_winner_is_clear(rng, device):
    scores = smooth(rng, 20).astype(np.float16)
    zoomed = ndimage.zoom(
        scores.astype(float), (1, 2, 2.5, 1.8), order=1, mode="nearest", grid_mode=True
    )
    second, first = np.sort(zoomed, 0)[-2:]
    clear = first - second > 1e-5
    assert clear.mean() > 0.999
    labels = volfilt.resample_argmax(scores, zoomed.shape[1:])
    assert_array_equal(labels[clear], zoomed.argmax(0)[clear])


def test_a_class_can_win_between_voxels_that_it_loses(device):
    scores = np.zeros((20, 2), np.float16)
    scores[3], scores[7], scores[11] = (10, 0), (0, 10), (6, 6)
    assert volfilt.resample_argmax(scores, 5).tolist() == [3, 3, 11, 7, 7]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
def test_infinity_nan_and_tiny_scores(rng, device, dtype):
    scores = (smooth(rng, 17) * 1e-6).astype(dtype)
    for value in (-np.inf, -np.inf, np.inf, np.nan):
        scores[rng.random(scores.shape) < 0.001] = value
    scores[0], scores[:, 0, 0] = -np.inf, -np.inf
    assert_array_equal(
        volfilt.resample_argmax(scores, (20, 14, 99)), by_class(scores, (20, 14, 99))
    )


def test_any_layout(rng, device):
    scores = smooth(rng, 15).astype(np.float16)
    for view in (
        scores[:, 1:-2, 2:, 3:-5],
        scores[::2, 4],
        scores.transpose(0, 3, 1, 2),
        np.asfortranarray(scores),
    ):
        shape = tuple(2 * length + 1 for length in view.shape[1:])
        assert_array_equal(volfilt.resample_argmax(view, shape), by_class(view, shape))


def test_slabs_give_the_same_labels(rng, gpu):
    scores = smooth(rng, 20, (120, 20, 30)).astype(np.float16)
    whole = volfilt.resample_argmax(scores, (250, 41, 70), device="cuda")
    cut = volfilt.resample_argmax(
        scores, (250, 41, 70), device="cuda", gpu_memory=scores.nbytes // 4
    )
    assert_array_equal(cut, whole)


@pytest.mark.parametrize("library", ["cupy", "torch"])
def test_scores_on_a_gpu_give_labels_there(rng, gpu, import_peer, library):
    peer = import_peer(library)
    scores = one_hot(rng, 20).astype(np.float16)
    there = peer.asarray(scores) if library == "cupy" else peer.from_numpy(scores).cuda()
    labels = volfilt.resample_argmax(there[:, 1:, :, 2:], (20, 30, 70))
    assert type(labels) is type(there)
    expected = volfilt.resample_argmax(scores[:, 1:, :, 2:], (20, 30, 70), device="cuda")
    assert labels.tolist() == expected.tolist()


@pytest.mark.parametrize(
    ("scores", "shape", "error", "message"),
    [
        (np.zeros((2, 3, 3), np.int16), 4, TypeError, "float16, float32 or float64, not int16"),
        (np.zeros((1, 2, 3, 3, 3)), 4, ValueError, "classes along axis 0"),
        (np.zeros((0, 3, 3)), 4, ValueError, "none of them empty"),
        (np.zeros((2, 3, 3)), (2, 4, 4), ValueError, "each of 2 axes"),
        (np.zeros((2, 3, 3)), (0, 4), ValueError, "1 or more"),
        (np.zeros((70_000, 1)), 1, ValueError, "70000 classes, and the limit is 65536"),
    ],
)
def test_bad_input_names_its_cause(scores, shape, error, message):
    with pytest.raises(error, match=message):
        volfilt.resample_argmax(scores, shape)
