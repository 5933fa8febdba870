"""Layouts, types and outputs of NumPy arrays."""

import itertools
import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import volfilt
import volfilt.ndimage

pytestmark = pytest.mark.usefixtures("device")


def unaligned(array):
    memory = np.zeros(array.nbytes + 1, np.uint8)[1:]
    copy = memory.view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def field_of_records(array):
    records = np.zeros(array.shape, [("tag", "u1"), ("value", array.dtype)])
    records["value"] = array
    return records["value"]


def read_only(array):
    array.flags.writeable = False
    return array


IN_PLACE = {
    **{str(axes): lambda a, x=axes: a.transpose(x) for axes in itertools.permutations(range(3))},
    "cropped": lambda a: a[1:-1, 2:-3, 3:-2],
    "every other row": lambda a: a[::2, ::2],
    "one slice": lambda a: a[3:4],
    "one row of each slice": lambda a: a[:, 3:4],
    "read-only": read_only,
}
COPIED = {
    "every other voxel": lambda a: a[..., ::2],
    "flipped rows": lambda a: a[..., ::-1],
    "flipped slices": lambda a: a[::-1],
    "one column of each slice": lambda a: a[..., 3:4],
    "broadcast": lambda a: np.broadcast_to(a[0], a.shape),
    "sliding windows": lambda a: np.lib.stride_tricks.sliding_window_view(a[0], 5, axis=1),
    "big-endian": lambda a: a.astype(">f4"),
    "unaligned": unaligned,
    "a field of records": field_of_records,
    "nested lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("layout", IN_PLACE | COPIED)
def test_any_layout_gives_the_same_result(volume, rng, layout):
    array = (IN_PLACE | COPIED)[layout](volume)
    kernel = rng.random((3, 2, 5)) / 30
    expected = ndimage.convolve(np.array(array, np.float64), kernel, mode="nearest")
    assert_allclose(volfilt.convolve(array, kernel), expected, rtol=0, atol=2e-6)


@pytest.mark.parametrize("layout", IN_PLACE)
def test_these_layouts_are_not_copied(volume, monkeypatch, layout):
    array = IN_PLACE[layout](volume)
    out = np.empty_like(array)
    monkeypatch.delattr(volfilt._engine, "pooled_bytes")
    tracemalloc.start()
    assert volfilt.median(array, out=out) is out
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < volume.nbytes
    assert_array_equal(out, ndimage.median_filter(array, 3, mode="nearest"))


def test_the_result_keeps_the_order_of_axes_in_memory(volume):
    assert volfilt.mean(volume).flags.c_contiguous
    assert volfilt.mean(np.asfortranarray(volume)).flags.f_contiguous


@pytest.mark.parametrize("index", [np.s_[0], np.s_[:, 0], np.s_[0, 0], np.s_[0, 0, :1]])
def test_fewer_axes(volume, index):
    array = volume[index]
    assert_array_equal(volfilt.median(array, 2), ndimage.median_filter(array, 5, mode="nearest"))


def test_an_axis_of_one_voxel_is_left_alone(volume):
    flat = volfilt.gaussian(volume[0], 1, boundary="zero")
    assert_array_equal(volfilt.gaussian(volume[:1], 1, boundary="zero")[0], flat)


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 3, 4), (0, 2, -1), (1, 3), 4])
def test_each_index_of_the_other_axes_is_a_volume(rng, order, axes):
    series = np.asarray(rng.random((5, 6, 7, 8, 9)), order=order)[:, ::-1]
    sigma = [0.5, 1, 1.5][: np.size(axes)]
    expected = ndimage.gaussian_filter(series, sigma, axes=axes, mode="nearest")
    assert_allclose(volfilt.gaussian(series, sigma, axes=axes, method="sampled"), expected)


def test_one_mask_serves_every_volume(rng):
    series = np.asfortranarray(rng.random((7, 8, 9, 3)))
    mask = rng.random((7, 8, 9)) > 0.4
    result = volfilt.gaussian(series, 1, mask=mask, axes=(0, 1, 2))
    for frame in range(3):
        assert_array_equal(result[..., frame], volfilt.gaussian(series[..., frame], 1, mask=mask))


@pytest.mark.parametrize("dtype", [*np.typecodes["AllInteger"], "f", "d"])
def test_default_types(volume, dtype):
    array = (volume * 100).astype(dtype)
    assert volfilt.mean(array).dtype == (np.float64 if dtype == "d" else np.float32)
    expected = ndimage.median_filter(array, 3, mode="nearest")
    assert_array_equal(volfilt.median(array), expected, strict=True)


@pytest.mark.parametrize(
    "use",
    [
        lambda mask, _: volfilt.mean(mask),
        lambda mask, _: volfilt.median(mask),
        lambda mask, _: volfilt.median(mask, dtype="uint8"),
        lambda mask, _: volfilt.mean(volfilt.Image(mask, np.eye(4))).array,
        lambda mask, _: volfilt.mean(pytest.importorskip("dask.array").from_array(mask, 9)),
        lambda mask, volume: volfilt.gaussian(volume, 1, mask=mask),
        lambda mask, volume: volfilt.multiply(volume, mask),
        lambda mask, volume: volfilt.stats(volume, mask)[0]["label"],
        lambda mask, _: volfilt.stats(mask)[0]["max"],
    ],
)
def test_true_is_one_whatever_its_byte(volume, use):
    mask = volume > 0.5
    as_from_pillow = (255 * mask.view(np.uint8)).view(bool)
    assert_array_equal(use(as_from_pillow, volume), use(mask, volume))


def test_an_integer_result_rounds_and_warns_where_it_saturates():
    with pytest.warns(volfilt.FilterWarning, match="2 voxels did not fit") as caught:
        result = volfilt.gaussian(np.array([-3, 0.6, 99.4, 300]), 0, dtype="uint8")
    assert result.tolist() == [0, 1, 99, 255]
    assert caught[0].filename == __file__


@pytest.mark.parametrize(
    "make_out",
    [
        lambda a: a,
        lambda a: a[::-1],
        lambda a: np.empty(a.shape, np.float32, "F"),
        lambda a: np.empty(a.shape, ">f4"),
        lambda a: np.empty((*a.shape, 2), np.float32)[..., 0],
    ],
)
def test_out_may_have_any_layout_and_may_be_the_input(volume, make_out):
    expected = volfilt.gaussian(volume, 1)
    out = make_out(volume)
    assert volfilt.gaussian(volume, 1, out=out) is out
    assert_array_equal(out, expected)


@pytest.mark.parametrize(
    "fill",
    [
        lambda array, out: volfilt.mean(array, out=out),
        lambda array, out: volfilt.n4(array, shrink=1, iterations=[1], bias_field=out),
        lambda array, out: volfilt.ndimage.uniform_filter(array, output=out),
        lambda array, out: volfilt.ndimage.morphological_gradient(array, 3, output=out),
    ],
)
def test_uploads_from_an_output_are_awaited_before_numpy_fills_it(volume, monkeypatch, fill):
    out, was_untouched = np.zeros((*volume.shape, 2), np.float32)[..., 0], []

    def note(array):
        if array.overlaps(volfilt._engine.Array(out)):
            was_untouched.append(not out.any())

    monkeypatch.setattr(volfilt._engine.Array, "await_transfers", note)
    with volfilt.ndimage.strict():
        fill(volume + 1, out)
    assert was_untouched == [True]
    assert out.any()


def test_from_one_mapped_file_to_another(volume, tmp_path):
    np.save(tmp_path / "in.npy", volume)
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.float64, volume.shape)
    volfilt.median(np.load(tmp_path / "in.npy", mmap_mode="r"), out=out)
    out.flush()
    assert_array_equal(np.load(tmp_path / "out.npy"), volfilt.median(volume))


def test_results_keep_their_memory(rng):
    array = rng.random((64, 128, 128), np.float32)
    slices = [volfilt.separable(array, [None, None, [gain]])[5] for gain in (1, 2, 4)]
    volfilt.release_memory()
    assert_array_equal(slices, [array[5], 2 * array[5], 4 * array[5]])
