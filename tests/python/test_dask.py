"""A chunked result has the bits of the unchunked one, or for a few filters its value."""

import os
import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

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
    assert volfilt.run(lazy, [steps.Diffusion(2), steps.Vesselness()]).shape == terabytes.shape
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


RECURSIONS = [
    steps.Gaussian((1.5, 0.6, 1), method="recursive"),
    steps.Unsharp((0.2, 1.5, 1), amount=1),
    steps.Vesselness((0.7, 1.2), gamma=0.05),
]
each_recursion = pytest.mark.parametrize("step", RECURSIONS, ids=lambda step: type(step).__name__)


def assert_near_in_chunks(array, chunks, chain, **options):
    """To within a few roundings of the largest value."""
    lazy = volfilt.run(da.from_array(array, chunks), chain, **options)
    expected = volfilt.run(array, chain, **options)
    assert (lazy.shape, lazy.dtype) == (expected.shape, expected.dtype)
    bound = 8 * np.finfo(expected.dtype).eps * np.nanmax(np.abs(array))
    assert_allclose(lazy.compute(), expected, rtol=0, atol=bound)
    return lazy


@each_recursion
@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_recursion_takes_a_halo_that_hides_the_cuts(rng, device, step, dtype):
    volume = rng.random((100, 96, 104)).astype(dtype)
    lazy = assert_near_in_chunks(volume, (50, 48, 26), [step], spacing=(1, 1, 1.25))
    assert lazy.chunks == ((50,) * 2, (48,) * 2, (26,) * 4)


@each_recursion
def test_a_recursion_takes_chunks_thinner_than_its_halo(volume, device, step):
    assert_near_in_chunks(volume, (2, 3, 4), [steps.Median(), step])


@each_recursion
def test_a_recursion_in_a_chain_that_changes_the_grid(rng, device, step):
    volume = rng.random((120, 9, 11), np.float32)
    assert_near_in_chunks(volume, (30, -1, -1), [steps.Pad(2), step, steps.Pad(1)])


@pytest.mark.filterwarnings("ignore:the array")
def test_a_recursion_reads_no_chunk_beyond_its_halo(rng):
    volume = rng.random((90, 4, 5), np.float32)
    volume[0] = np.nan
    for chain in [steps.Unsharp()], [steps.Unsharp(), steps.Pad(1)]:
        result = volfilt.run(da.from_array(volume, (30, -1, -1)), chain).compute()
        assert np.isnan(result[1:20, 1:-1, 1:-1]).all()
        assert np.isfinite(result[31:]).all()


@each_chunking
def test_diffusion_measures_all_chunks_before_each_iteration(volume, device, chunks):
    volume[:4] *= 5  # No chunk's gradient is the volume's.
    lazy = assert_near_in_chunks(volume, chunks, [steps.Diffusion(2)], spacing=(2, 1, 0.5))
    assert lazy.chunks == da.from_array(volume, chunks).chunks


@pytest.mark.filterwarnings("ignore:the array")
@pytest.mark.parametrize("unit", [1e-30, 1e36])
def test_diffusion_in_any_unit(volume, device, unit):
    assert_near_in_chunks(volume * np.float32(unit), 9, [steps.Diffusion(2)])


def test_diffusion_of_chunks_on_a_gpu(volume, gpu, import_peer):
    cupy = import_peer("cupy")
    lazy = volfilt.diffusion(da.from_array(cupy.asarray(volume), 9, asarray=False), 2)
    expected = volfilt.diffusion(volume, 2, device="cuda")
    assert_allclose(lazy.compute().get(), expected, rtol=0, atol=1e-6)


def test_diffusion_in_a_chain_and_a_series(volume, device):
    series = (np.stack([volume, 3 * volume, 0 * volume], 1) * 1000).astype(np.int16)
    chain = [steps.Clip(9), steps.Diffusion(2), steps.Mean(), steps.Diffusion(1), steps.Pad(1)]
    assert_near_in_chunks(series, (7, 2, 9, -1), chain, axes=(0, 2, 3))
    assert_near_in_chunks(series, (7, 2, 9, -1), chain[1:2], axes=(0, 2, 3), dtype="f8")
    assert_same_in_chunks(series, 7, [steps.Diffusion(0)], axes=(0, 2, 3), dtype="i2")


@pytest.mark.filterwarnings("ignore:the array")
def test_diffusion_spreads_nan_over_all_chunks(volume):
    volume[0, 0, 0] = np.nan
    assert np.isnan(volfilt.diffusion(da.from_array(volume, 7), 1).compute()).all()


@each_chunking
def test_diffusion_with_a_fixed_gradient_only_needs_a_halo(volume, device, chunks):
    assert_same_in_chunks(volume, chunks, [steps.Diffusion(3, typical_gradient=0.3)])


def test_diffusion_after_a_change_of_grid_says_what_to_do(volume):
    with pytest.raises(ValueError, match="a call of its own"):
        volfilt.run(da.from_array(volume, 7), [steps.Pad(1), steps.Diffusion()])


@pytest.mark.parametrize("step", [*RECURSIONS, steps.Diffusion()], ids=lambda s: type(s).__name__)
def test_whole_frames_keep_their_bits(volume, device, step):
    assert_same_in_chunks(np.stack([volume, 2 * volume]), (1, -1, -1, -1), [step], axes=(1, 2, 3))


WHOLE = [steps.Deconvolve(np.ones((3, 3, 3))), steps.Warp(np.full((3, 13, 18, 23), 0.7))]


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
    chosen = "not query_planning and not dask_array_refuses and not cuda and not gpu"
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
