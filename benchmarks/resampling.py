#!/usr/bin/env python3
"""Times resampling: on a GPU beside CuPy and PyTorch, or on the CPU beside SimpleITK and SciPy.

benchmarks/resampling.py gpu /usr/share/mricron/templates/aal.nii.gz
benchmarks/resampling.py cpu /usr/share/mricron/templates/aal.nii.gz
"""

import os
import statistics
import sys
import timeit
from functools import partial
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray
from scipy.spatial.transform import Rotation

import volfilt
from volfilt.steps import Interpolation

ORDERS: dict[Interpolation, int] = {"linear": 1, "cubic": 3}
SCORES, LABELS = (118, 150, 200, 200), (300, 512, 512)


def rotation(side: int) -> NDArray[np.float64]:
    """By 0.3 radians about z and then about x, round the centre, along the axes z, y and x."""
    linear = Rotation.from_euler("zx", [0.3, 0.3]).as_matrix()[::-1, ::-1]
    centre = np.full(3, (side - 1) / 2)
    return np.column_stack([linear, centre - linear @ centre])


def on_gpu(atlas: NDArray[np.uint8]) -> None:
    import cupy
    import torch
    from cupyx.scipy import ndimage
    from python_calls import Call, gpu_microseconds, median_of

    def milliseconds(call: Call, in_a_row: int = 10, runs: int = 7) -> float:
        return median_of(partial(gpu_microseconds, call, in_a_row), runs, warm_up=1) / 1e3

    def report(name: str, ours: Call, array: Any, **peers: Call) -> None:
        """The floor is a copy of as many bytes as the input and the result hold."""
        half = cupy.empty((array.nbytes + ours().nbytes) // 2, np.uint8)  # type: ignore[attr-defined]
        floor = milliseconds(partial(cupy.copyto, cupy.empty_like(half), half))
        theirs = "".join(f"; {peer} {milliseconds(call, 1, 3):.2f}" for peer, call in peers.items())
        print(f"{name:<32} {milliseconds(ours):6.3f} ms; floor {floor:.3f}{theirs}", flush=True)

    def trilinear(tensor: Any, shape: tuple[int, ...]) -> Any:
        return torch.nn.functional.interpolate(tensor[None], shape, mode="trilinear")[0]

    small, large = (cupy.random.random((side,) * 3, np.float32) for side in (256, 512))
    for name, order in ORDERS.items():
        zoom = partial(ndimage.zoom, small, 2, order=order, mode="nearest", grid_mode=True)
        peers: dict[str, Call] = {"CuPy": zoom}
        if order == 1:
            peers["PyTorch"] = partial(trilinear, torch.from_dlpack(small)[None], large.shape)
        ours = partial(volfilt.resample, small, shape=512, interpolation=name)
        report(f"256 to 512, {name}", ours, small, **peers)
    for name, order in ORDERS.items():
        turn = partial(ndimage.affine_transform, large, cupy.asarray(rotation(512)), order=order)
        ours = partial(volfilt.resample, large, transform=rotation(512), interpolation=name)
        report(f"512 rotated, {name}", ours, large, CuPy=turn)

    labels = torch.from_numpy(atlas).cuda()
    twice = tuple(2 * length for length in atlas.shape)

    def label_by_label() -> Any:
        best, result = (torch.zeros(twice, device="cuda") for _ in range(2))
        for label in range(int(atlas.max()) + 1):
            weight = trilinear((labels == label).float()[None], twice)[0]
            result[weight > best] = label
            best = torch.maximum(best, weight)
        return result

    ours = partial(volfilt.resample, labels, shape=twice, interpolation="label")
    report("atlas to twice its size, label", ours, labels, PyTorch=label_by_label)

    def by_classes(scores: Any) -> Any:
        return trilinear(scores, LABELS).argmax(0)

    # Logits that fall off round each region of the atlas, and the worst case, where all compete.
    regions = volfilt.resample(labels, shape=SCORES[1:], interpolation="label")
    noise = torch.randn(SCORES, dtype=torch.float16, device="cuda")
    logits = noise.clone()
    for label, scores in enumerate(logits):
        scores += 20 * volfilt.gaussian(regions == label, 1.5) - 10
    ours = partial(volfilt.resample_argmax, logits, LABELS)
    report("argmax, atlas", ours, logits, PyTorch=partial(by_classes, logits))
    report("argmax, noise", partial(volfilt.resample_argmax, noise, LABELS), noise)


def on_cpu(atlas: NDArray[np.uint8]) -> None:
    import SimpleITK as sitk
    from scipy import ndimage

    threads = len(os.sched_getaffinity(0))
    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)

    def report(name: str, array: Any, interpolator: int, scipy: Any, **options: Any) -> None:
        ours = partial(volfilt.resample, array, device="cpu", **options)
        shape = ours().shape
        image, transform = sitk.GetImageFromArray(array), sitk.AffineTransform(3)
        if "transform" in options:
            transform.SetMatrix(options["transform"][::-1, 2::-1].ravel().tolist())
            transform.SetTranslation(options["transform"][::-1, 3].tolist())
        step = array.shape[0] / shape[0]
        grid = (shape[::-1], transform, interpolator, [(step - 1) / 2] * 3, [step] * 3)
        own = statistics.median(timeit.repeat(ours, number=1, repeat=7))
        itk = min(timeit.repeat(partial(sitk.Resample, image, *grid), number=1, repeat=2))
        line = f"{name:<32} {own * 1e3:7.1f} ms; SimpleITK {itk * 1e3:.0f}, {itk / own:.1f} times"
        print(line + (f"; SciPy {timeit.timeit(scipy, number=1) * 1e3:.0f}" if scipy else ""))

    print(threads, "threads; SciPy has one")
    rng = np.random.default_rng(1)
    small, large = (rng.random((side,) * 3, np.float32) for side in (128, 256))
    for (name, order), itks in zip(
        ORDERS.items(), [sitk.sitkLinear, sitk.sitkBSpline], strict=True
    ):
        zoom = partial(ndimage.zoom, small, 2, order=order, mode="nearest", grid_mode=True)
        report(f"128 to 256, {name}", small, itks, zoom, new_spacing=0.5, interpolation=name)
        matrix = rotation(256)
        turn = partial(ndimage.affine_transform, large, matrix, order=order)
        report(f"256 rotated, {name}", large, itks, turn, transform=matrix, interpolation=name)
    report(
        "atlas to twice its size, label",
        atlas,
        sitk.sitkLabelLinear,
        None,
        new_spacing=0.5,
        interpolation="label",
    )


if __name__ == "__main__":
    print(volfilt.devices())
    voxels = np.asarray(nibabel.load(sys.argv[2]).dataobj, np.uint8)
    {"gpu": on_gpu, "cpu": on_cpu}[sys.argv[1]](np.ascontiguousarray(voxels.T))
