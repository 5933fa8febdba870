#!/usr/bin/env python3
"""Times N4 on a T1 with a known field laid on it: on a GPU beside n4ax, or on the CPU beside ITK.

    benchmarks/n4.py gpu ch2.nii.gz
    benchmarks/n4.py cpu ch2.nii.gz --mask ch2bet.nii.gz --threads 1

On the CPU it also says how far the two fields lie apart, after each is scaled to a mean of 1.
"""

import argparse
import importlib
import importlib.util
import os
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

import volfilt

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]

CASES: dict[str, dict[str, Any]] = {
    "defaults": {"shrink": 4, "iterations": (50, 50, 50, 50), "tolerance": 0},
    "tolerance 0.001": {"shrink": 4, "iterations": (50, 50, 50, 50), "tolerance": 0.001},
    "shrunk, 40 iterations": {"shrink": 4, "iterations": (8, 12, 12, 8), "tolerance": 0},
    "full size, 40 iterations": {"shrink": 1, "iterations": (8, 12, 12, 8), "tolerance": 0},
}


def load(path: str) -> Floats:
    image: Any = nibabel.load(path)
    return np.ascontiguousarray(image.get_fdata(dtype=np.float32).T)


def with_a_field(scan: Floats) -> Floats:
    z, y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in scan.shape), indexing="ij", sparse=True)
    biased: Floats = (scan * np.exp(0.2 * x - 0.25 * y * y + 0.15 * x * z)).astype(np.float32)
    return biased


def on_gpu(scan: Floats, mask: Mask | None) -> None:
    import cupy
    from python_calls import gpu_microseconds, median_of

    image, inside = cupy.asarray(scan), None if mask is None else cupy.asarray(mask)
    for name, case in CASES.items():
        call = partial(volfilt.n4, image, mask=inside, **case)
        own = median_of(partial(gpu_microseconds, call, 1), 11) / 1e3
        from_host = partial(volfilt.n4, scan, mask=mask, device="cuda", **case)
        across = min(timed(from_host)[0] for _ in range(5)) * 1e3
        print(f"{name:<26} {own:6.2f} ms; NumPy to NumPy {across:6.2f} ms", flush=True)
    if importlib.util.find_spec("n4ax"):
        time_n4ax(scan, scan > 0 if mask is None else mask)


def time_n4ax(scan: Floats, mask: Mask) -> None:
    """Its default is the 40 iterations. It does not shrink, so it gets a shrunk image."""
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    jax, n4ax = map(importlib.import_module, ("jax", "n4ax"))

    def correct(image: Any, inside: Any) -> None:
        n4ax.n4(image, inside).block_until_ready()

    for name, step in (("shrunk", 4), ("full size", 1)):
        arrays = (each[::step, ::step, ::step].astype(np.float32) for each in (scan, mask))
        call = partial(correct, *map(jax.device_put, arrays))
        print(f"n4ax, {name:<20} {min(timed(call)[0] for _ in range(6)) * 1e3:6.2f} ms", flush=True)


def itk_field(scan: Floats, mask: Mask, case: dict[str, Any], threads: int) -> Any:
    import SimpleITK as sitk

    sitk.ProcessObject.SetGlobalDefaultNumberOfThreads(threads)
    image, inside = sitk.GetImageFromArray(scan), sitk.GetImageFromArray(mask.view(np.uint8))
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.SetMaximumNumberOfIterations(case["iterations"])
    n4.SetConvergenceThreshold(case["tolerance"])
    n4.Execute(*(sitk.Shrink(each, [case["shrink"]] * 3) for each in (image, inside)))
    return np.exp(sitk.GetArrayFromImage(n4.GetLogBiasFieldAsImage(image)))


def timed(call: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> Any:
    start = clock()
    result = call()
    return clock() - start, result


def on_cpu(scan: Floats, mask: Mask | None, threads: int) -> None:
    inside = scan > 0 if mask is None else mask
    # One thread's time is then right on a busy machine too.
    clock = time.process_time if threads == 1 else time.perf_counter
    field = np.empty_like(scan)
    for name, case in CASES.items():
        call = partial(volfilt.n4, scan, mask=mask, device="cpu", threads=threads, **case)
        call(bias_field=field)
        own = min(timed(call, clock)[0] for _ in range(2))
        theirs, expected = timed(partial(itk_field, scan, inside, case, threads), clock)
        ratio = field[inside] / expected[inside]
        ratio *= expected[inside].mean(dtype=float) / field[inside].mean(dtype=float)
        print(
            f"{name:<26} {own:6.3f} s; SimpleITK {theirs:6.2f} s, {theirs / own:3.0f} times; "
            f"the fields differ by up to {abs(ratio - 1).max():.4%}",
            flush=True,
        )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("scan")
    parser.add_argument("--mask")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)))
    given = parser.parse_args()
    print(volfilt.devices())
    scan = with_a_field(load(given.scan))
    mask = (load(given.mask) > 0) & (scan > 0) if given.mask else None
    if given.device == "gpu":
        on_gpu(scan, mask)
    else:
        on_cpu(scan, mask, given.threads)


if __name__ == "__main__":
    main()
