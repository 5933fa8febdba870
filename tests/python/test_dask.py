"""A chunked result has the bits of the unchunked one."""

import os
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_array_equal

import volfilt
from volfilt import steps

pytestmark = pytest.mark.filterwarnings("error::FutureWarning")

CHUNKINGS = {
    "blocks": (7, 9, 12),
    "single slices": (1, -1, -1),
    "thinner than the halo": (2, 3, 4),
    "uneven": ((1, 11, 1), (17, 1), (2, 2, 19)),
    "some empty": ((0, 6, 0, 7), (18, 0), (23,)),
    "one chunk": -1,
}
each_chunking = pytest.mark.parametrize("chunks", CHUNKINGS.values(), ids=CHUNKINGS)


def assert_same_in_chunks(array, chunks, chain, **options):
    chunked = da.from_array(array, chunks)
    lazy = volfilt.run(chunked, chain, **options)
    expected = volfilt.run(np.ascontiguousarray(array), chain, **options)
    assert (lazy.chunks, lazy.dtype) == (chunked.chunks, expected.dtype)
    assert_array_equal(lazy.compute(), expected, strict=True)


@each_chunking
@pytest.mark.parametrize("boundary", ["clamp", "zero", "wrap", "reflect", "mirror"])
def test_the_boundary_rule_holds_at_the_faces_only(volume, device, chunks, boundary):
    blur = steps.Gaussian((2, 1, 1.5), boundary=boundary)
    assert_same_in_chunks(volume, chunks, [blur], spacing=(2, 1, 1.5))


@pytest.mark.parametrize("boundary", ["clamp", "zero", "wrap", "reflect", "mirror"])
def test_a_kernel_wider_than_the_volume(volume, device, boundary):
    assert_same_in_chunks(volume, 5, [steps.Gaussian((9, 3, 1), boundary=boundary)])


@each_chunking
def test_a_chain_sums_its_reach(volume, device, rng, chunks):
    chain = [
        steps.Median((1, 0, 1)),
        steps.Convolve(rng.random((2, 3, 4)), method="direct", normalize=True, boundary="zero"),
        steps.Open((0, 1, 1), shape="ball"),
        steps.Bilateral(0.4, 100),
        steps.GradientMagnitude((0, 0, 0.3), boundary="mirror"),
    ]
    assert_same_in_chunks((volume * 1000).astype(np.int16), chunks, chain)


@pytest.mark.parametrize(("source", "result"), [("i2", "i2"), ("i4", "f4"), ("f4", "f8")])
def test_a_chain_that_wraps_in_parts(volume, device, source, result):
    wrap = {"boundary": "wrap"}
    chain = [steps.Mean(**wrap), steps.Laplacian(**wrap), steps.Median(), steps.Mean(2, **wrap)]
    assert_same_in_chunks((volume * 1000).astype(source), 6, chain, dtype=result)


@pytest.mark.parametrize("boundary", ["clamp", "wrap"])
@pytest.mark.parametrize("lazy_mask", [False, True])
def test_a_series_in_a_mask(rng, device, boundary, lazy_mask):
    series = np.asfortranarray(rng.random((12, 3, 14, 16), np.float32))
    mask = rng.random((12, 14, 16)) > 0.3
    options = {"axes": (0, 2, 3), "boundary": boundary}
    given = da.from_array(mask, 5) if lazy_mask else mask
    lazy = volfilt.gaussian(da.from_array(series, (6, 2, 7, 8)), 0.8, mask=given, **options)
    expected = volfilt.gaussian(np.ascontiguousarray(series), 0.8, mask=mask, **options)
    assert_array_equal(lazy.compute(), expected)


def test_a_series_with_chunks_that_hold_no_frame(volume, device):
    assert_same_in_chunks(volume, ((0, 6, 0, 7), 9, -1), [steps.Mean()], axes=(1, 2))


@pytest.mark.parametrize("lazy_field", [False, True])
def test_a_field_and_a_mask_are_taken_as_they_are_at_the_call(volume, rng, device, lazy_field):
    field, mask = rng.uniform(-2, 2, (2, 13, 23)), rng.random((13, 23)) > 0.3
    blur = steps.Gaussian(1, mask=mask)
    expected = volfilt.run(volume, [steps.Warp(field), blur], axes=(0, 2))
    warp = steps.Warp(da.from_array(field.copy(), 5) if lazy_field else field)
    lazy = volfilt.run(da.from_array(volume, (-1, 4, -1)), [warp, blur], axes=(0, 2))
    field[...] = mask[...] = 0
    assert_array_equal(lazy.compute(), expected)


def test_nothing_runs_before_it_is_asked_for():
    def unreadable(block):
        raise OSError

    terabytes = da.empty((10_000,) * 3, dtype=np.uint16, chunks=2000)
    lazy = volfilt.median(terabytes.map_blocks(unreadable, meta=terabytes._meta))
    assert (lazy.shape, lazy.dtype) == (terabytes.shape, np.uint16)
    field = da.empty((3, 4, 5, 6))
    assert volfilt.warp(field[0], field.map_blocks(unreadable, meta=field._meta)).shape == (4, 5, 6)
    with pytest.raises(ValueError, match="sigma"):
        volfilt.gaussian(terabytes, -1)


def test_results_that_differ_have_different_names(volume):
    chunked = da.from_array(volume, 8)
    kernel = np.ones((3, 3, 3))
    first = volfilt.convolve(chunked, kernel)
    kernel *= 2
    assert_array_equal(*da.compute(2 * first, volfilt.convolve(chunked, kernel)))


WHOLE = [
    steps.Gaussian(2, method="recursive"),
    steps.Unsharp(),
    steps.Vesselness(),
    steps.Diffusion(),
    steps.Deconvolve(np.ones((3, 3, 3))),
    steps.Warp(np.full((3, 13, 18, 23), 0.7)),
]


@pytest.mark.parametrize("step", WHOLE, ids=lambda step: type(step).__name__)
def test_a_filter_of_the_whole_volume_refuses_chunks_but_takes_a_series(volume, step):
    why = rf"{type(step).__name__} needs the whole volume along axes \[1\], because \w+ .*{{1: -1}}"
    with pytest.raises(ValueError, match=why):
        volfilt.run(da.from_array(volume, (-1, 9, -1)), [steps.Median(), step])
    series = np.stack([volume, 2 * volume])
    assert_same_in_chunks(series, (1, -1, -1, -1), [step], axes=(1, 2, 3), device="cpu")


def test_a_recursion_in_the_plane_takes_chunks_of_whole_slices(volume, device):
    chain = [steps.Gaussian((0, 2, 2), method="recursive"), steps.Median()]
    assert_same_in_chunks(volume, (3, -1, -1), chain)


def test_all_this_holds_with_query_planning():
    # With it, Dask cannot make an array whose chunks are unknown.
    chosen = "not query_planning and not dask_array_refuses and not cuda"
    command = [sys.executable, "-m", "pytest", "-qx", "-pno:cacheprovider", "-k", chosen, __file__]
    settings = os.environ | {"DASK_ARRAY__QUERY_PLANNING": "True"}
    ended = subprocess.run(command, env=settings, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stdout


def test_what_a_dask_array_refuses(volume):
    chunked = da.from_array(volume, 8)
    with pytest.raises(TypeError, match="takes no out"):
        volfilt.mean(chunked, out=volume)
    with pytest.raises(ValueError, match="cdua"):
        volfilt.mean(chunked, device="cdua")
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        volfilt.mean(chunked[chunked > 0.5])
    with pytest.raises(ValueError, match="mask must have shape"):
        volfilt.gaussian(chunked, 1, mask=chunked[1:])
