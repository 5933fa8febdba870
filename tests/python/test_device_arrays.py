"""CuPy and PyTorch arrays. The engine gives a host array on a GPU the same bits."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import volfilt
from volfilt import steps

BUSY_CYCLES = 100_000_000


class CuPy:
    def __init__(self, cupy):
        self.cupy = cupy
        self.upload = cupy.asarray
        self.download = cupy.ndarray.get
        self.permute = cupy.transpose

    def side_stream(self):
        return self.cupy.cuda.Stream(non_blocking=True)

    def keep_busy(self):
        source = (
            'extern "C" __global__ void spin(long long cycles) {'
            "  for (long long start = clock64(); clock64() - start < cycles;) {}"
            "}"
        )
        self.cupy.RawKernel(source, "spin")((1,), (1,), (np.int64(BUSY_CYCLES),))

    def is_idle(self):
        return self.cupy.cuda.get_current_stream().done

    def fill_cache(self, leave):
        self.cupy.empty(self.cupy.cuda.runtime.memGetInfo()[0] - leave, np.uint8)


class Torch:
    def __init__(self, torch):
        self.torch = torch
        self.permute = torch.permute

    def upload(self, array):
        return self.torch.from_numpy(array).cuda()

    def download(self, tensor):
        assert tensor.is_cuda
        return tensor.cpu().numpy()

    def side_stream(self):
        return self.torch.cuda.stream(self.torch.cuda.Stream())

    def keep_busy(self):
        self.torch.cuda._sleep(BUSY_CYCLES)

    def is_idle(self):
        return self.torch.cuda.current_stream().query()

    def fill_cache(self, leave):
        free = self.torch.cuda.mem_get_info()[0]
        self.torch.empty(free - leave, dtype=self.torch.uint8, device="cuda")


@pytest.fixture(params=["cupy", "torch"])
def library(request, gpu, import_peer):
    return {"cupy": CuPy, "torch": Torch}[request.param](import_peer(request.param))


@pytest.mark.parametrize(
    "chain",
    [
        [steps.Gaussian((1, 2, 0.5), boundary="mirror")],
        [steps.Median(), steps.Close(2, shape="ball")],
        [steps.Mean(), steps.Laplacian(1, boundary="wrap"), steps.Unsharp()],
        [steps.Diffusion(), steps.Vesselness(gamma=0.1), steps.Bilateral(1, 50)],
    ],
)
@pytest.mark.parametrize("dtype", ["bool", "int16", "float32", "float64"])
def test_a_chain_stays_on_the_device(library, volume, chain, dtype):
    array = volume > 0.5 if dtype == "bool" else (volume * 1000).astype(dtype)
    result = library.download(volfilt.run(library.upload(array), chain, spacing=(2, 1, 1)))
    expected = volfilt.run(array, chain, spacing=(2, 1, 1), device="cuda")
    assert_array_equal(result, expected, strict=True)


@pytest.mark.parametrize("part", [np.s_[:], np.s_[1:, 2:-1, 1:], np.s_[::2, :, ::3], np.s_[3]])
@pytest.mark.parametrize("axes", [(0, 1, 2), (2, 1, 0), (1, 2, 0)])
def test_any_layout(library, volume, part, axes):
    host = volume.transpose(axes)[part]
    sigma = [0.5, 1, 2][: host.ndim]
    result = volfilt.gaussian(library.permute(library.upload(volume), axes)[part], sigma)
    assert_array_equal(library.download(result), volfilt.gaussian(host, sigma, device="cuda"))


@pytest.mark.parametrize("flip", [np.s_[::-1], np.s_[:, ::-1], np.s_[..., ::-1]])
def test_flipped_cupy_arrays(gpu, import_peer, volume, flip):
    cupy = import_peer("cupy")
    array, mask, out = (cupy.asarray(a)[flip] for a in (volume, volume > 0.2, volume))
    volfilt.gaussian(array, (0.5, 1, 2), mask=mask, out=out)
    expected = volfilt.gaussian(volume[flip], (0.5, 1, 2), mask=volume[flip] > 0.2, device="cuda")
    assert_array_equal(out.get(), expected)


def test_a_batch_and_out(library, rng):
    batch = rng.random((2, 3, 8, 9, 10), np.float32)
    array = library.upload(batch)
    assert volfilt.median(array, axes=(2, 3, 4), out=array) is array
    assert_array_equal(library.download(array), volfilt.median(batch, axes=(2, 3, 4)))


@pytest.mark.parametrize("uploaded", [False, True])
def test_masks_fields_and_kernels_may_be_on_either_side(library, volume, rng, uploaded):
    field = rng.uniform(-2, 2, (3, *volume.shape))
    sides = volume > 0.2, field, rng.random((3, 3, 2))

    def chain(mask, field, kernel):
        return [steps.Gaussian(1, mask=mask), steps.Warp(field), steps.Convolve(kernel)]

    given = map(library.upload, sides) if uploaded else sides
    result = library.download(volfilt.run(library.upload(volume), chain(*given)))
    assert_array_equal(result, volfilt.run(volume, chain(*sides), device="cuda"))


def test_the_work_joins_the_current_stream_and_nothing_waits(library, volume):
    expected = volfilt.gaussian(2 * volume, 1, device="cuda")
    with library.side_stream():
        # The first round loads the kernels, which does wait.
        for _ in range(2):
            array = library.upload(volume)
            library.keep_busy()
            array *= 2
            result = volfilt.gaussian(array, 1)
            waited = library.is_idle()
            assert_array_equal(library.download(result), expected)
    assert not waited


def test_what_a_device_array_refuses(library, volume):
    array = library.upload(volume)
    with pytest.raises(ValueError, match="is on cuda:0"):
        volfilt.mean(array, device="cpu")
    with pytest.raises(TypeError, match="out must be"):
        volfilt.mean(array, out=volume)
    with pytest.raises(TypeError, match="complex64"):
        volfilt.mean(library.upload(volume.astype(np.complex64)))


def test_a_tensor_on_the_host(import_peer, volume):
    torch = import_peer("torch")
    tensor = torch.from_numpy(volume).permute(2, 1, 0)
    result = volfilt.gaussian(tensor, (1, 2, 0), dtype=torch.float64, device="cpu")
    expected = volfilt.gaussian(volume.T, (1, 2, 0), dtype="float64", device="cpu")
    assert_array_equal(result.numpy(), expected, strict=True)

    negated = torch.complex(tensor, tensor).conj().imag
    assert_array_equal(volfilt.median(negated).numpy(), volfilt.median(-volume.T))
    with pytest.raises(ValueError, match="detach"):
        volfilt.mean(tensor.clone().requires_grad_())


def test_autograd_learns_that_out_has_changed(import_peer, volume):
    torch = import_peer("torch")
    saved = torch.ones(volume.shape)
    loss = (torch.ones(volume.shape, requires_grad=True) * saved).sum()
    volfilt.mean(torch.from_numpy(volume), out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_tensor_as_the_mask_of_a_dask_array(import_peer, volume):
    torch, da = import_peer("torch"), import_peer("dask.array")
    lazy = volfilt.gaussian(da.from_array(volume, 8), 1, mask=torch.from_numpy(volume > 0.2))
    assert_array_equal(lazy.compute(), volfilt.gaussian(volume, 1, mask=volume > 0.2))


def test_dask_chunks_of_cupy_stay_on_the_device(gpu, import_peer, volume):
    cupy, da = import_peer("cupy"), import_peer("dask.array")
    chunked = da.from_array(cupy.asarray(volume), chunks=(4, 7, 9), asarray=False)
    result = volfilt.gaussian(chunked, 1.5).compute()
    assert_array_equal(result.get(), volfilt.gaussian(volume, 1.5, device="cuda"))


@pytest.mark.parametrize("reuses_out", [False, True])
def test_a_result_that_torch_is_still_uploading_is_not_overwritten(gpu, import_peer, reuses_out):
    torch = import_peer("torch")
    volume, out, batches = np.ones((128, 128, 128), np.float32), None, []
    for _ in range(3):
        out = None  # A block is pinned once it is reused.
        out = volfilt.median(volume, device="cuda")
    for number in range(6):
        torch.cuda._sleep(BUSY_CYCLES)
        out = out if reuses_out else None
        out = volfilt.median(number * volume, device="cpu" if number == 3 else "cuda", out=out)
        batches.append(torch.from_numpy(out).to("cuda", non_blocking=True))
    assert [batch.unique().tolist() for batch in batches] == [[number] for number in range(6)]


def test_a_new_thread_can_begin_with_a_dense_kernel(library, rng):
    volume, kernel = library.upload(rng.random((16, 32, 64), np.float32)), rng.random((3, 3, 3))
    expected = library.download(volfilt.convolve(volume, kernel))
    with ThreadPoolExecutor(1) as pool:
        result = pool.submit(volfilt.convolve, volume, kernel).result()
    assert_array_equal(library.download(result), expected)


def test_memory_that_the_library_keeps_idle_is_freed(library, rng):
    volume = rng.random((384, 512, 512), np.float32)
    whole = [steps.Deconvolve(np.ones((3, 3, 3)), 1)]  # It cannot go in slabs.
    expected = volfilt.run(volume, whole, device="cuda")
    array = library.upload(volume)
    out = library.upload(volume)
    for call in (
        lambda: library.download(volfilt.run(array, whole, out=out)),
        lambda: volfilt.run(volume, whole, device="cuda"),
    ):
        volfilt.release_memory()
        library.fill_cache(leave=200 << 20)
        assert_array_equal(call(), expected)


def test_a_field_on_the_host_is_checked_for_an_array_on_the_device(library, volume):
    with pytest.raises(ValueError, match="the field holds NaN"):
        volfilt.warp(library.upload(volume), np.full((3, *volume.shape), np.nan))


@pytest.mark.parametrize("mask_on_device", [False, True])
def test_a_job_that_measures_and_changes_the_grid(library, volume, mask_on_device):
    mask = np.zeros(volume.shape, bool)
    mask[2:9, 3:12, 4:20] = volume[2:9, 3:12, 4:20] > 0.2

    def job(array, mask, **options):
        chain = [steps.Reorient("PIL"), steps.Crop(mask, margin=2)]
        chain += [steps.Clip(percentiles=(0.5, 99.5), mask=mask), steps.Normalize()]
        return volfilt.run(array, chain, orientation="SAR", **options)

    result = job(library.upload(volume), library.upload(mask) if mask_on_device else mask)
    assert_array_equal(library.download(result), job(volume, mask, device="cuda"), strict=True)


def test_a_measurement_on_the_device_tells_of_a_fault(library, volume):
    with pytest.raises(ValueError, match="constant"):
        volfilt.normalize(library.upload(volume * 0))
    with pytest.raises(ValueError, match="the mask is empty"):
        volfilt.normalize(library.upload(volume), mask=library.upload(volume > 2))


def test_an_image_on_the_device(gpu, import_peer, volume):
    cupy = import_peer("cupy")
    affine = np.diag([2.0, -1, 1.5, 1])
    mask = volfilt.Image(volume[::-1] > 0.3, affine @ [[-1, 0, 0, 12], *np.eye(4)[1:]])
    chain = [volfilt.steps.Gaussian(2, mask=mask), volfilt.steps.Resample(new_spacing=1)]
    expected = volfilt.run(volfilt.Image(volume, affine), chain, device="cpu")
    result = volfilt.run(volfilt.Image(cupy.asarray(volume), affine), chain)
    np.testing.assert_array_equal(result.affine, expected.affine)
    np.testing.assert_allclose(result.array.get(), expected.array, atol=2e-6)


@pytest.mark.parametrize("order", [(0, 1, 2), (2, 0, 1)])
def test_crop_finds_the_bounds_of_its_mask_there(library, volume, order):
    mask = np.zeros(volume.shape, np.float32)
    mask[2, 5, 20], mask[9, 3, 7], mask[0, 0, 0] = 1, -2, np.nan
    array, inside = (library.permute(library.upload(each), order) for each in (volume, mask))
    expected = volume[2:10, 3:6, 7:21].transpose(order)
    assert_array_equal(library.download(volfilt.crop(array, inside)), expected)
    images = (volfilt.Image(each, np.eye(4)) for each in (array, inside))
    assert_array_equal(library.download(volfilt.crop(*images).array), expected)
    with pytest.raises(ValueError, match="empty"):
        volfilt.crop(array, inside * 0)


@pytest.mark.parametrize("dtype", ["bool", "int64", "float16"])
@pytest.mark.parametrize(
    "part", [np.s_[:], np.s_[1:, ::2, ::3], np.s_[4], np.s_[4, 6], np.s_[:, 6:7]]
)
def test_crop_takes_a_mask_of_any_type_and_layout(library, volume, dtype, part):
    mask = np.zeros(volume.shape, dtype)
    mask[3:8, 5:11, 2:17] = 1
    array, inside = (library.upload(each)[part] for each in (volume, mask))
    expected = volfilt.crop(volume[part], mask[part], margin=1)
    assert_array_equal(library.download(volfilt.crop(array, inside, margin=1)), expected)


def test_crop_takes_a_mask_that_has_a_gradient(gpu, import_peer, volume):
    tensor = import_peer("torch").as_tensor(volume, device="cuda")
    mask = (tensor.clone().requires_grad_() - 0.9995).relu()
    expected = volfilt.crop(volume, mask.detach().cpu().numpy())
    assert_array_equal(volfilt.crop(tensor, mask).cpu().numpy(), expected)
