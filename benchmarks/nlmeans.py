#!/usr/bin/env python3
"""Times non-local means on a T1 with Rician noise added, and gives its PSNR in the head.

benchmarks/nlmeans.py gpu /usr/share/mricron/templates/ch2.nii.gz
benchmarks/nlmeans.py cpu /usr/share/mricron/templates/ch2.nii.gz

On the CPU everything has one thread, and DIPY and ANTs (antspyx) run too if they are installed.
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

import volfilt

PERCENTS = (3, 9)  # Of the brightest voxel.


def psnr(result: Any, truth: Any) -> float:
    errors = (result - truth)[truth > 0].astype(np.float64)
    return float(10 * np.log10(truth.max() ** 2 / np.mean(errors**2)))


def on_cpu(name: str, call: Callable[[], Any], truth: Any, repeats: int = 1) -> None:
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = call()
        seconds.append(time.process_time() - start)
    print(f"  {name:<28} {min(seconds):7.2f} s  {psnr(result, truth):5.2f} dB", flush=True)


def on_gpu(name: str, call: Callable[[], Any], truth: Any) -> None:
    from python_calls import gpu_microseconds, median_of

    milliseconds = median_of(partial(gpu_microseconds, call, 5), 7, warm_up=2) / 1e3
    print(f"  {name:<28} {milliseconds:7.2f} ms {psnr(call().get(), truth):5.2f} dB", flush=True)


def dipy(image: Any, noise: float) -> Any:
    nlmeans = importlib.import_module("dipy.denoise.nlmeans").nlmeans
    return nlmeans(
        image, noise, patch_radius=1, block_radius=2, rician=True, num_threads=1, method="blockwise"
    )


def ants(image: Any) -> Any:
    os.environ["ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"] = "1"
    peer = importlib.import_module("ants")
    return peer.denoise_image(peer.from_numpy(image), p=1, r=2, noise_model="Rician").numpy()


def time_cpu(image: Any, noise: float, truth: Any) -> None:
    ours = partial(volfilt.nlmeans, image, rician=True, device="cpu", threads=1)
    on_cpu("volfilt", ours, truth, repeats=3)
    on_cpu("volfilt, told the noise", partial(ours, noise), truth, repeats=3)
    if importlib.util.find_spec("dipy"):
        on_cpu("DIPY, told the noise", partial(dipy, image, noise), truth)
    if importlib.util.find_spec("ants"):
        on_cpu("ANTs", partial(ants, image), truth)


def time_gpu(image: Any, noise: float, truth: Any) -> None:
    import cupy

    ours = partial(volfilt.nlmeans, cupy.asarray(image), rician=True)
    on_gpu("volfilt", ours, truth)
    on_gpu("volfilt, told the noise", partial(ours, noise), truth)
    on_gpu("volfilt, search radius 3", partial(ours, search_radius=3), truth)
    on_gpu("volfilt, patch radius 2", partial(ours, patch_radius=2), truth)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["gpu", "cpu"])
    parser.add_argument("t1")
    arguments = parser.parse_args()
    print(volfilt.devices())
    truth = np.ascontiguousarray(nibabel.load(arguments.t1).get_fdata(dtype=np.float32).T)
    for percent in PERCENTS:
        noise = percent / 100 * float(truth.max())
        real, imaginary = np.random.default_rng(percent).normal(0, noise, (2, *truth.shape))
        image = np.hypot(truth + real, imaginary).astype(np.float32)
        print(f"{percent}% noise, {psnr(image, truth):.2f} dB")
        (time_gpu if arguments.device == "gpu" else time_cpu)(image, noise, truth)


if __name__ == "__main__":
    main()
