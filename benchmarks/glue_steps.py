#!/usr/bin/env python3
"""Times the steps that map, measure and move voxels, on a GPU, beside a copy and CuPy.

benchmarks/glue_steps.py /usr/share/mricron/templates/ch2.nii.gz
"""

import itertools
import sys
from functools import partial
from typing import Any

import cupy
import nibabel
import numpy as np
from cupyx.scipy import ndimage
from python_calls import SHAPE, Call, gpu_microseconds, median_of

import volfilt
from volfilt import steps

PERCENTILES = (0.5, 99.5)


def milliseconds(call: Call, in_a_row: int = 10) -> float:
    return median_of(partial(gpu_microseconds, call, in_a_row), 7, warm_up=2) / 1e3


def report(name: str, array: Any, chain: list[steps.Step], peer: Call, **options: Any) -> None:
    copy = milliseconds(partial(cupy.copyto, cupy.empty_like(array), array))
    ours = milliseconds(lambda: volfilt.run(array, chain, **options))
    theirs = milliseconds(peer, 2)
    print(f"{name:<34} {ours:6.3f} ms, {ours / copy:4.2f} copies; CuPy {theirs:6.2f} ms")


def otsu_mask(array: Any) -> Any:
    counts, edges = cupy.histogram(array, 256)
    below = cupy.cumsum(counts, dtype=float)
    moment = cupy.cumsum(counts * (edges[:-1] + edges[1:]) / 2)
    variance = (moment[-1] * below - moment * below[-1]) ** 2 / (below * (below[-1] - below))
    return array > edges[cupy.argmax(variance[:-1])]


def time_measurements(name: str, array: Any) -> None:
    clip = steps.Clip(percentiles=PERCENTILES)
    # Only one voxel is then clipped, which leaves the measurement.
    one_voxel = steps.Crop(start=0, size=1)
    bounds = partial(cupy.percentile, array, PERCENTILES)
    report(f"{name}: two percentiles", array, [clip, one_voxel], bounds)
    report(f"{name}: clip to them", array, [clip], lambda: array.clip(*bounds()))
    report(f"{name}: Otsu's mask", array, [steps.Threshold(otsu=True)], partial(otsu_mask, array))
    report(
        f"{name}: normalize",
        array,
        [steps.Normalize()],
        lambda: (array - array.mean()) / array.std(),
    )


def time_reorienting(array: Any) -> None:
    for order in itertools.permutations(range(3)):
        for flipped in (False, True):
            to = "".join(("LPI" if flipped else "RAS")[axis] for axis in order)
            view = array.transpose(order)
            peer = partial(cupy.ascontiguousarray, cupy.flip(view) if flipped else view)
            report(f"reorient RAS to {to}", array, [steps.Reorient(to)], peer, orientation="RAS")


def main() -> None:
    print(volfilt.devices())
    noise = cupy.random.random(SHAPE, np.float32)
    chain = [
        steps.Add(1),
        steps.Multiply(3),
        steps.Clip(3.5, 5),
        steps.Subtract(4),
        steps.Divide(7),
    ]
    report("five pointwise steps", noise, chain, lambda: (((noise + 1) * 3).clip(3.5, 5) - 4) / 7)
    time_reorienting(noise)
    time_measurements("noise", noise)

    scan = cupy.asarray(nibabel.load(sys.argv[1]).get_fdata(dtype=np.float32))
    scan = ndimage.zoom(scan, np.divide(SHAPE, scan.shape), order=1)
    time_measurements("scan", scan)
    time_measurements("int16 scan", (scan * 16).astype(np.int16))


if __name__ == "__main__":
    main()
