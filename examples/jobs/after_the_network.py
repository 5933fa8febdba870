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
    """On the scan's voxels that lie within `seen`, but with the axes of `seen`."""
    if scores.shape[:0:-1] != seen.array.shape:
        raise ValueError(f"each class must have shape {seen.array.shape[::-1]}: z, y and x of SEEN")
    to_scan = np.linalg.solve(scan.affine, seen.affine)
    linear, shift = to_scan[:3, :3], to_scan[:3, 3]
    turn = np.sign(linear) * (abs(linear) > 1e-4)
    if np.count_nonzero(turn) != 3:
        raise ValueError("the axes of SEEN must be parallel to the scan's")

    # Both ends round inwards alike, so that no tie shifts the labels.
    faces = np.array([(-0.5, n - 0.5) for n in seen.array.shape])
    low, high = (turn.T @ (linear @ faces + shift[:, None])).T
    first, last = np.ceil(low - 1e-3), np.floor(high + 1e-3)
    to_scan[:3] = np.column_stack([turn, turn @ first])
    labels = volfilt.resample_argmax(scores, (last - first + 1).astype(int)[::-1])
    return volfilt.Image(labels.T, scan.affine @ to_scan)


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
