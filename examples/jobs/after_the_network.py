"""Turns a network's scores into clean labels and their volumes.

python after_the_network.py SCORES.npy SCAN OUTPUT

The scores are indexed by class, z, y and x, as nnU-Net's are, and span the scan.
"""

import sys
from typing import Any

import numpy as np

import volfilt
from volfilt.steps import FillHoles, KeepLargest


def measured(scores: Any, scan: volfilt.Image) -> tuple[volfilt.Image, list[Any]]:
    winners = volfilt.resample_argmax(scores, scan.array.shape[::-1])
    labels = volfilt.run(volfilt.Image(winners.T, scan.affine), [KeepLargest(), FillHoles()])
    return labels, volfilt.stats(scan, labels)


def main(scores: str, scan: str, output: str) -> None:
    labels, regions = measured(np.load(scores, mmap_mode="r"), volfilt.read(scan))
    volfilt.write(labels, output)
    for region in regions:
        print(f"{region['label']},{region['volume']:.1f},{region['mean']:.3f}")


if __name__ == "__main__":
    main(*sys.argv[1:])
