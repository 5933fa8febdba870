#!/usr/bin/env python3
"""Times volfilt beside cuCIM on a GPU, where both do the same work, and compares the results.

benchmarks/cucim_peer.py ch2.nii.gz aal.nii.gz
"""

import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import cupy
import numpy as np
from cucim.core.operations.morphology import distance_transform_edt
from cucim.skimage import filters, measure, morphology, restoration, segmentation, transform
from label_steps import head_mask
from python_calls import SHAPE, gpu_microseconds, median_of

import volfilt

Call = Callable[[], Any]
Case = tuple[str, Call, Call]


def filter_cases(scan: Any) -> Iterator[Case]:
    large, small = (cupy.random.random(shape, np.float32) for shape in (SHAPE, (256,) * 3))
    yield (
        "Gaussian, sigma 1",
        partial(volfilt.gaussian, large, 1, method="sampled"),
        partial(filters.gaussian, large, 1),
    )
    yield "Median 3³", partial(volfilt.median, large, 1), partial(filters.median, large)
    yield (
        "Dilation, box 5³",
        partial(volfilt.dilate, large, 2),
        partial(morphology.dilation, large, morphology.footprint_rectangle((5, 5, 5))),
    )
    yield (
        "Otsu's mask",
        partial(volfilt.threshold, large, otsu=True),
        lambda: large > filters.threshold_otsu(large),
    )
    for name, order in (("linear", 1), ("cubic", 3)):
        yield (
            f"256³ to 512³, {name}",
            partial(volfilt.resample, small, shape=SHAPE, interpolation=name, boundary="reflect"),
            partial(transform.resize, small, SHAPE, order, "symmetric", clip=False),
        )
    kernel = cupy.random.random((7, 7, 7), np.float32)
    blurred = scan.astype(np.float32) + 1
    # cuCIM starts from a constant and volfilt from the image, so only their work is the same.
    yield (
        "Deconvolution, 7³ kernel, 10 iterations",
        partial(volfilt.deconvolve, blurred, kernel.get(), 10, boundary="zero"),
        partial(restoration.richardson_lucy, blurred, kernel, 10, clip=False),
    )


def label_cases(scan: Any, atlas: Any) -> Iterator[Case]:
    mask = head_mask(scan).astype(bool)
    yield "distance", partial(volfilt.distance, mask), partial(distance_transform_edt, ~mask)
    yield (
        "components, 26-connected",
        partial(volfilt.components, mask, connectivity=26),
        partial(measure.label, mask, connectivity=3),
    )
    yield (
        "dilate, ball of radius 50",
        partial(volfilt.dilate, mask, 50, shape="ball"),
        partial(morphology.isotropic_dilation, mask, 50.5),
    )
    yield (
        "margin by 5, of the atlas",
        partial(volfilt.margin, atlas, 5),
        partial(segmentation.expand_labels, atlas, 5),
    )


def share_apart(ours: Any, theirs: Any) -> float:
    """Of the voxels, by more than a ten-thousandth of the largest value."""
    ours, theirs = ours.astype(np.float32), theirs.astype(np.float32)
    return float((abs(ours - theirs) > 1e-4 * ours.max()).mean())


def main() -> None:
    print(volfilt.devices())
    scan, atlas = (cupy.asarray(volfilt.read(path).array.T) for path in sys.argv[1:3])
    for name, ours, theirs in (*filter_cases(scan), *label_cases(scan, atlas)):
        own = median_of(partial(gpu_microseconds, ours, 3), 5, warm_up=1) / 1e3
        peer = median_of(partial(gpu_microseconds, theirs, 3), 3, warm_up=1) / 1e3
        apart = share_apart(ours(), theirs())
        print(f"{name:<40}{own:7.3f} ms; cuCIM {peer:7.2f}; {apart:.2%} differ", flush=True)


if __name__ == "__main__":
    main()
