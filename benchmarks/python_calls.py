#!/usr/bin/env python3
"""Times the Python package on a GPU: what a call adds to its kernel, and NumPy to NumPy."""

import statistics
import time
from collections.abc import Callable
from functools import partial

import cupy
import numpy as np
import torch
from cupyx.scipy import ndimage

import volfilt

SHAPE = (512, 512, 512)
Call = Callable[[], object]


def gpu_microseconds(call: Call, in_a_row: int) -> float:
    """From an idle stream to the end of the last call, for each call."""
    start, stop = cupy.cuda.Event(), cupy.cuda.Event()
    start.record()
    for _ in range(in_a_row):
        call()
    stop.record()
    stop.synchronize()
    return float(cupy.cuda.get_elapsed_time(start, stop)) * 1e3 / in_a_row


def host_seconds(call: Call) -> float:
    cupy.cuda.Device().synchronize()
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def median_of(measure: Callable[[], float], repeats: int, warm_up: int = 3) -> float:
    return statistics.median([measure() for _ in range(warm_up + repeats)][warm_up:])


def time_device_call(name: str, call: Call) -> None:
    # In a long row the host runs ahead of the GPU, which leaves only the kernels.
    kernel = median_of(partial(gpu_microseconds, call, 100), 3, warm_up=1)
    alone = median_of(partial(gpu_microseconds, call, 1), 101)
    host = median_of(partial(host_seconds, call), 101) * 1e6
    print(f"{name:<18} kernel {kernel:6.0f} us, a call adds {alone - kernel:3.0f} us", end="")
    print(f" and holds the host for {host:3.0f} us")


def main() -> None:
    print(volfilt.devices())
    on_device = cupy.random.random(SHAPE, np.float32)
    for library, array in (("CuPy", on_device), ("PyTorch", torch.from_dlpack(on_device))):
        time_device_call(f"{library} gaussian", partial(volfilt.gaussian, array, 1))
        time_device_call(f"{library} median", partial(volfilt.median, array, 1))

    volume = on_device.get()
    ours = partial(volfilt.gaussian, volume, 2, method="sampled")

    def theirs() -> object:
        return ndimage.gaussian_filter(cupy.asarray(volume), 2, mode="nearest").get()

    peer = median_of(partial(host_seconds, theirs), 5, warm_up=1)
    print(f"NumPy to NumPy, CuPy {peer * 1e3:6.1f} ms")
    for device in ("auto", "cuda", "cpu"):
        seconds = median_of(partial(host_seconds, partial(ours, device=device)), 11)
        print(
            f"NumPy to NumPy, {device:<4} {seconds * 1e3:6.1f} ms, {peer / seconds:.1f} times CuPy"
        )


if __name__ == "__main__":
    main()
