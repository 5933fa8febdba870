#!/usr/bin/env python3
"""Times the steps for masks and labels: on a GPU beside CuPy, or on the CPU beside edt and cc3d.

benchmarks/label_steps.py gpu ch2.nii.gz aal.nii.gz
benchmarks/label_steps.py cpu ch2.nii.gz aal.nii.gz
"""

import os
import statistics
import sys
import timeit
from collections.abc import Callable
from functools import partial
from typing import Any

import nibabel
import numpy as np
from numpy.typing import NDArray

import volfilt
from volfilt import steps

Call = Callable[[], object]
CLEANING = [steps.KeepLargest(), steps.FillHoles(), steps.RemoveSmall(50), steps.Margin("5mm")]


def head_mask(scan: Any) -> Any:
    return volfilt.run(scan, [steps.Resample(shape=512), steps.Threshold(otsu=True)])


def on_gpu(scan: NDArray[np.uint8], atlas: NDArray[np.uint8]) -> None:
    import cupy
    from cupyx.scipy import ndimage
    from python_calls import gpu_microseconds, median_of

    def report(name: str, ours: Call, peer: Call | None = None) -> None:
        own = median_of(partial(gpu_microseconds, ours, 3), 5, warm_up=1) / 1e3
        theirs = median_of(partial(gpu_microseconds, peer, 1), 3, warm_up=1) / 1e3 if peer else None
        print(f"{name:<28} {own:6.3f} ms" + (f"; CuPy {theirs:.2f}" if theirs else ""), flush=True)

    mask, labels = head_mask(cupy.asarray(scan)), cupy.asarray(atlas)
    background, corners = mask == 0, cupy.ones((3, 3, 3))
    result = cupy.empty(mask.shape, np.float32)
    report("copy of float32", partial(cupy.copyto, cupy.empty_like(result), result))
    peer = partial(ndimage.distance_transform_edt, background, float64_distances=False)
    report("distance", partial(volfilt.distance, mask), peer)
    peer = partial(ndimage.label, mask, corners)
    report("components, 26", partial(volfilt.components, mask, connectivity=26), peer)
    report(
        "fill-holes", partial(volfilt.fill_holes, mask), partial(ndimage.binary_fill_holes, mask)
    )
    report("keep-largest", partial(volfilt.keep_largest, mask))
    peer = partial(ndimage.binary_dilation, mask, corners)
    report("dilate 3³, uint8", partial(volfilt.dilate, mask), peer)
    report("dilate 3³, bool", partial(volfilt.dilate, mask.view(bool)))
    report("dilate, box of radius 50", partial(volfilt.dilate, mask, 50))
    for radius in (3, 5, 50):
        report(
            f"dilate, ball of radius {radius}", partial(volfilt.dilate, mask, radius, shape="ball")
        )
    for by in (50, -5):
        report(f"margin by {by}", partial(volfilt.margin, mask, by))
    report("cleaning the atlas", partial(volfilt.run, labels, CLEANING))
    report("stats of the scan in it", partial(volfilt.stats, cupy.asarray(scan), labels))


def job_by_scipy(scan: NDArray[np.uint8], labels: NDArray[np.uint8], *, in_boxes: bool) -> Any:
    """A loop over the labels, on the whole volume or within each one's box. One distance map
    serves all margins."""
    from scipy import ndimage

    clean = np.zeros_like(labels)
    for label, own in enumerate(ndimage.find_objects(labels), 1):
        box = own if in_boxes else ...
        pieces, _ = ndimage.label(labels[box] == label)
        largest = ndimage.binary_fill_holes(pieces == np.bincount(pieces.ravel())[1:].argmax() + 1)
        if largest.sum() >= 50:
            clean[box][largest] = label
    distance, nearest = ndimage.distance_transform_edt(clean == 0, return_indices=True)
    grown = np.where(distance <= 5, clean[tuple(nearest)], 0)
    rows = []
    for label, own in enumerate(ndimage.find_objects(grown), 1):
        box = own if in_boxes else ...
        inside = grown[box] == label
        values, places = scan[box][inside], np.argwhere(inside)
        rows.append((values.mean(), values.std(), np.median(values), places.mean(0)))
    return rows


def on_cpu(scan: NDArray[np.uint8], atlas: NDArray[np.uint8]) -> None:
    import cc3d
    import edt

    def report(name: str, ours: Call, peer_name: str, peer: Call) -> None:
        own = statistics.median(timeit.repeat(ours, number=1, repeat=5))
        theirs = timeit.timeit(peer, number=1)
        ratio = f"{theirs / own:.1f} times"
        print(f"{name:<28} {own * 1e3:6.0f} ms; {peer_name} {theirs * 1e3:.0f}, {ratio}")

    threads = len(os.sched_getaffinity(0))
    mask = head_mask(scan)
    ours = partial(volfilt.distance, mask, device="cpu")
    report(
        f"distance, {threads} threads", ours, "edt", partial(edt.edt, mask == 0, parallel=threads)
    )
    ours = partial(volfilt.components, mask, connectivity=26, device="cpu", threads=1)
    report("components, 26, one thread", ours, "cc3d", partial(cc3d.connected_components, mask))

    def job() -> object:
        clean = volfilt.run(atlas, CLEANING, device="cpu", threads=1)
        return volfilt.stats(scan, clean, device="cpu", threads=1)

    for name, in_boxes in [("SciPy in boxes", True), ("SciPy", False)]:
        peer = partial(job_by_scipy, scan, atlas, in_boxes=in_boxes)
        report("clean and stats, one thread", job, name, peer)


if __name__ == "__main__":
    print(volfilt.devices())
    volumes = [np.asarray(nibabel.load(path).dataobj, np.uint8).T.copy() for path in sys.argv[2:4]]
    {"gpu": on_gpu, "cpu": on_cpu}[sys.argv[1]](*volumes)
