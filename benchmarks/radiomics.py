#!/usr/bin/env python3
"""Times the IBSI's filters on 256³: on a GPU beside a copy, on the CPU beside SciPy and PyWavelets.

benchmarks/radiomics.py gpu
benchmarks/radiomics.py cpu
"""

import importlib
import itertools
import os
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from cliffs import milliseconds
from scipy import ndimage

import volfilt

LINES = [[-1, -2, 0, 2, 1], [1, 4, 6, 4, 1], [-1, 0, 2, 0, -1]]


def laws_in_scipy(image: Any) -> Any:
    """It too computes only the six kernels that differ by more than their sign."""
    largest = np.zeros_like(image)
    for lines in itertools.permutations(LINES):
        response = image
        for axis, line in enumerate(lines):
            response = ndimage.convolve1d(
                response, np.divide(line, np.linalg.norm(line)), axis, mode="nearest"
            )
        np.maximum(largest, abs(response), out=largest)
    return ndimage.uniform_filter(largest, 15, mode="nearest")


def bands_in_pywavelets(image: Any) -> Any:
    return importlib.import_module("pywt").swtn(image, "coif1", 1)


# fmt: off
CASES: dict[str, tuple[Callable[[Any], object], Callable[[Any], object] | None]] = {
    "Laplacian of Gaussian, sigma 2": (partial(volfilt.laplacian_of_gaussian, sigma=2),
                                       partial(ndimage.gaussian_laplace, sigma=2, mode="nearest")),
    "Eight coif1 bands": (partial(volfilt.wavelet, family="coif1", band="all", boundary="wrap"),
                          bands_in_pywavelets),
    "Laws' energy": (partial(volfilt.laws, kernel="E5L5S5", pool="max", energy_radius=7),
                     laws_in_scipy),
    "Gabor, sigma 5": (partial(volfilt.gabor, sigma=5, wavelength=4, aspect=2, angle=30), None),
    "Simoncelli": (partial(volfilt.wavelet, family="simoncelli"), None),
}
# fmt: on


def main() -> None:
    if sys.argv[1:] not in (["gpu"], ["cpu"]):
        sys.exit(__doc__)
    on_gpu = sys.argv[1] == "gpu"
    os.environ["VOLFILT_DEVICE"] = "cuda:0" if on_gpu else "cpu"
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    image = xp.asarray(np.random.default_rng(1).random((256,) * 3, np.float32))
    copy = milliseconds(partial(xp.copyto, xp.empty_like(image), image), on_gpu)
    print(volfilt.devices()[os.environ["VOLFILT_DEVICE"]], f"copies in {copy:.4f} ms")
    for name, (ours, peer) in CASES.items():
        own = milliseconds(partial(ours, image), on_gpu)
        line = f"{name:<32}{own:9.3f} ms, {own / copy:5.1f} copies"
        if peer and not on_gpu:
            line += f"; the peer takes {milliseconds(partial(peer, image), on_gpu):.0f} ms"
        print(line, flush=True)


if __name__ == "__main__":
    main()
