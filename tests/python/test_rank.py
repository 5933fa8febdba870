"""Ranks, medians and grey morphology in every type and at any radius, against SciPy."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import ndimage
from test_mask_morphology import footprint

import volfilt

pytestmark = pytest.mark.filterwarnings("ignore:.*(which rank can spread|several labels)")

TYPES = ["u1", "i1", "u2", "i2", "u4", "i4", "u8", "i8", "f2", "f4", "f8"]

# Sizes and radii, small and large enough for each method, along one, two and three axes.
WINDOWS = [
    ((7, 11, 67), (1, 1, 1)),
    ((7, 11, 35), (2, 2, 2)),
    ((5, 6, 19), (1, 0, 3)),
    ((9, 13, 21), (3, 4, 5)),
    ((2, 37, 41), (0, 2, 2)),
    ((2, 37, 41), (0, 12, 11)),
    ((2, 3, 700), (0, 0, 7)),
    ((2, 3, 700), (0, 0, 300)),
    ((2, 300, 3), (0, 90, 0)),
    ((90, 3, 5), (30, 1, 0)),
    ((2, 3, 4), (5, 6, 7)),
    ((2, 2, 2), (0, 0, 0)),
]


def noise(rng, size, dtype):
    """Over the type's whole range, with ties, and for real types with infinities and NaN."""
    dtype = np.dtype(dtype)
    values = np.frombuffer(rng.bytes(np.prod(size) * dtype.itemsize), dtype).reshape(size).copy()
    if dtype.kind == "f":
        values[np.isnan(values)] = np.nan
        common = [np.nan, -np.nan, np.inf, -np.inf, 0]
    else:
        common = [np.iinfo(dtype).min, np.iinfo(dtype).max, 0]
    is_common = rng.random(size) < 0.2
    values[is_common] = rng.choice(np.array(common, dtype), is_common.sum())
    return values


def by_order(select, values):
    """SciPy has no float16, rounds 64-bit integers and cannot sort NaN, so it gets their order."""
    distinct, order = np.unique(values, return_inverse=True)
    return distinct[select(order.reshape(values.shape))]


def scipys_rank(values, percentile, element):
    return by_order(
        lambda order: ndimage.percentile_filter(
            order, percentile, footprint=element, mode="nearest"
        ),
        values,
    )


def assert_same(actual, expected):
    assert actual.dtype == expected.dtype
    assert_array_equal(actual, expected)


@pytest.mark.parametrize("shape", ["box", "ball", "cross"])
@pytest.mark.parametrize(("size", "radius"), WINDOWS)
def test_a_rank_is_scipys_in_any_window(rng, device, shape, size, radius):
    element = footprint(shape, radius)
    for dtype, percentile in [("u1", 50), ("i2", 12.5), ("f4", 50), ("f4", 100), ("f8", 80)]:
        values = noise(rng, size, dtype)
        actual = volfilt.rank(values, percentile, radius, shape=shape)
        assert_same(actual, scipys_rank(values, percentile, element))


@pytest.mark.parametrize("dtype", TYPES)
def test_every_type_keeps_its_values(rng, device, dtype):
    values = noise(rng, (5, 9, 37), dtype)
    for radius in [(1, 1, 1), (0, 2, 2), (2, 2, 2), (4, 5, 6)]:
        element = footprint("box", radius)
        assert_same(volfilt.median(values, radius), scipys_rank(values, 50, element))
        for percentile in (0, 30, 100):
            expected = scipys_rank(values, percentile, element)
            assert_same(volfilt.rank(values, percentile, radius), expected)


def test_every_rank_of_a_small_window(rng, device):
    values = noise(rng, (4, 5, 33), "i2")
    for shape in ("box", "ball", "cross"):
        element = footprint(shape, (1, 1, 1))
        for percentile in np.linspace(0, 100, 2 * element.sum() + 1):
            actual = volfilt.rank(values, percentile, shape=shape)
            assert_same(actual, scipys_rank(values, percentile, element))


@pytest.mark.parametrize("dtype", ["u1", "f4"])
def test_flat_regions_and_slopes_in_many_tiles(rng, device, dtype):
    z, y, x = np.ogrid[:12, :70, :90]
    values = np.where((x // 20 + y // 25) % 2, 200, x + y + z + rng.random(z.shape)).astype(dtype)
    for radius in [(2, 4, 4), (0, 9, 9)]:
        assert_same(
            volfilt.median(values, radius), scipys_rank(values, 50, footprint("box", radius))
        )


def test_a_window_far_larger_than_the_volume(rng, device):
    """SciPy's table of offsets would not fit in memory."""
    values = noise(rng, (2, 3, 4), "f4")
    padded = np.pad(values, 20, "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, (41, 41, 41))
    ordered = np.sort(windows.reshape(*values.shape, -1))
    assert_same(volfilt.median(values, 20), ordered[..., 41**3 // 2])


def extreme(pick, values, element):
    """`pick` is `np.fmax` or `np.fmin`, which pass over NaN."""
    padded = np.pad(values, [(length // 2,) * 2 for length in element.shape], "edge")
    windows = np.lib.stride_tricks.sliding_window_view(padded, values.shape)
    return pick.reduce(windows[element])


@pytest.mark.parametrize("shape", ["box", "ball", "cross"])
@pytest.mark.parametrize(
    ("size", "radius"),
    [*WINDOWS, ((23, 29, 5), (5, 6, 1)), ((4, 9, 30), (7, 9, 8)), ((3, 4, 5), (12, 12, 12))],
)
def test_grey_morphology_in_any_window(rng, device, shape, size, radius):
    element = footprint(shape, radius)
    for dtype in TYPES:
        # A ramp keeps a large window from finding the same extreme everywhere.
        ramp = np.indices(size).sum(0) * 100 / sum(size)
        values = (ramp + 25 * rng.random(size)).astype(dtype)
        if values.dtype.kind != "u":
            values -= 60
        if values.dtype.kind == "f":
            values[rng.random(size) < 0.3] = np.nan
        for each in (values, noise(rng, size, dtype)) if element.size < 200 else (values,):
            assert_same(volfilt.dilate(each, radius, shape=shape), extreme(np.fmax, each, element))
            assert_same(volfilt.erode(each, radius, shape=shape), extreme(np.fmin, each, element))


@pytest.mark.parametrize("dtype", ["u1", "i2", "f4", "f8"])
def test_large_boxes_are_scipys(rng, device, dtype):
    values = (ndimage.gaussian_filter(rng.normal(size=(45, 70, 150)), 6) * 2000 + 120).astype(dtype)
    for radius in [(5, 5, 5), (10, 3, 31), (0, 20, 60), (21, 0, 13), (50, 50, 50)]:
        size = [2 * reach + 1 for reach in radius]
        assert_same(volfilt.dilate(values, radius), ndimage.maximum_filter(values, size))
        assert_same(volfilt.erode(values, radius), ndimage.minimum_filter(values, size))
    assert_same(volfilt.dilate(values, 3, iterations=4), ndimage.maximum_filter(values, 25))
    closed = ndimage.grey_closing(np.pad(values, 14, constant_values=values.min()), 15)
    assert_same(volfilt.close(values, 7), closed[14:-14, 14:-14, 14:-14])


def test_a_ball_in_mm_on_short_rows(rng, device):
    values = noise(rng, (9, 40, 4), "i2")
    spacing = (2.5, 0.7, 1.1)
    offsets = np.ogrid[-1:2, -5:6, -3:4]
    element = sum((each * step) ** 2 for each, step in zip(offsets, spacing, strict=True)) <= 4**2
    options = {"radius": "4mm", "shape": "ball", "spacing": spacing}
    assert_same(volfilt.rank(values, 25, **options), scipys_rank(values, 25, element))
    assert_same(volfilt.dilate(values, **options), extreme(np.fmax, values, element))


def test_only_a_slow_window_gets_a_warning(device):
    values = np.linspace(0, 1, 8, dtype="f4").reshape(2, 2, 2)
    volfilt.dilate(values, 500)
    volfilt.dilate(values, 60, shape="ball")
    volfilt.rank(values, 100, 500)
    with pytest.warns(volfilt.FilterWarning, match="51x51x51 voxels, which will take long"):
        volfilt.rank(values, 40, 25)


@pytest.mark.parametrize("percentile", [-1, 100.5, np.nan, np.inf])
def test_a_bad_percentile_is_named(volume, percentile):
    with pytest.raises(ValueError, match="percentile"):
        volfilt.rank(volume, percentile)
