"""Turns a network's scores into clean labels on the scan's grid, and their volumes.

python after_the_network.py SCORES.npy SEEN SCAN OUTPUT

SEEN is the image that the network was given: the scan, perhaps turned, cropped and resampled. The
scores span it, and are indexed by class, z, y and x, as nnU-Net's are.
"""

import sys
from typing import Any

import numpy as np

import volfilt
from volfilt.steps import FillHoles, KeepLargest, Resample


def winners(scores: Any, seen: volfilt.Image, scan: volfilt.Image) -> volfilt.Image:
    """They fill the box of `seen` with voxels of the scan's size."""
    zoom = np.linalg.norm(np.linalg.solve(scan.affine, seen.affine)[:3, :3], axis=0)
    shape = np.rint(zoom * seen.array.shape).astype(int)
    step = seen.array.shape / shape
    to_seen = np.diag([*step, 1])
    to_seen[:3, 3] = (step - 1) / 2
    return volfilt.Image(volfilt.resample_argmax(scores, shape[::-1]).T, seen.affine @ to_seen)


def measured(
    scores: Any, seen: volfilt.Image, scan: volfilt.Image
) -> tuple[volfilt.Image, list[Any]]:
    chain = [Resample(like=scan, interpolation="nearest"), KeepLargest(), FillHoles()]
    labels = volfilt.run(winners(scores, seen, scan), chain)
    return labels, volfilt.stats(scan, labels)


def main(scores: str, seen: str, scan: str, output: str) -> None:
    images = volfilt.read(seen), volfilt.read(scan)
    labels, regions = measured(np.load(scores, mmap_mode="r"), *images)
    volfilt.write(labels, output)
    for region in regions:
        print(f"{region['label']},{region['volume']:.1f},{region['mean']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
