#!/usr/bin/env python3
"""Times each function of `volfilt.ndimage` that has kernels, beside SciPy or CuPy.

benchmarks/ndimage_calls.py cpu
benchmarks/ndimage_calls.py gpu
benchmarks/ndimage_calls.py cpu --side 6
"""

import argparse
import importlib
import os
import re
import statistics
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import scipy.ndimage
from cliffs import milliseconds

from volfilt import ndimage

Case = tuple[str, str, tuple[Any, ...], dict[str, Any]]


def cases(side: int, xp: Any) -> Iterator[Case]:
    """Its name, a note, and its arguments."""
    rng = np.random.default_rng(1)
    shape = (side,) * 3
    noise = rng.random(shape, np.float32) * 1000
    smooth = scipy.ndimage.gaussian_filter(noise, side / 64)
    blobs = smooth > np.quantile(smooth, 0.8)
    numbers, count = scipy.ndimage.label(blobs)
    image, short, mask, labels = map(xp.asarray, (noise, noise.astype("int16"), blobs, numbers))
    ball = xp.asarray(sum(x**2 for x in np.ogrid[-2:3, -2:3, -2:3]) <= 4)
    kernel, line = xp.asarray(rng.random((3, 3, 3)) / 27), xp.asarray(rng.random(7) / 7)
    matrix = xp.asarray(np.eye(3) + rng.uniform(-0.1, 0.1, (3, 3)))
    places = xp.asarray(np.indices(shape, "float32") + rng.random((3, *shape), np.float32))
    index = xp.arange(1, count + 1)

    def case(names: str, *arguments: Any, note: str = "", **keywords: Any) -> Iterator[Case]:
        return ((name, note, arguments, keywords) for name in names.split())

    yield from case("gaussian_filter gaussian_filter1d", image, 2)
    yield from case("gaussian_filter", short, 2, note="int16")
    yield from case("gaussian_laplace gaussian_gradient_magnitude", image, 2)
    yield from case("correlate convolve", image, kernel)
    yield from case("convolve", short, kernel, note="int16")
    yield from case("correlate1d convolve1d", image, line, 0)
    yield from case("sobel prewitt laplace spline_filter spline_filter1d", image)
    yield from case("uniform_filter uniform_filter1d minimum_filter1d maximum_filter1d", image, 5)
    yield from case("uniform_filter", short, 5, note="int16")
    yield from case("minimum_filter maximum_filter grey_erosion grey_dilation", image, 5)
    yield from case("grey_opening grey_closing white_tophat black_tophat", image, 5)
    yield from case("morphological_gradient morphological_laplace", image, 5)
    yield from case("maximum_filter", image, 4, note="size 4")
    yield from case("maximum_filter", image, footprint=kernel > 1 / 54, note="any footprint")
    yield from case("grey_dilation", image, footprint=kernel > 0, structure=kernel, note="not flat")
    yield from case("median_filter", image, 3)
    yield from case("median_filter", image, 4, note="size 4")
    yield from case("rank_filter", image, 5, 3)
    yield from case("percentile_filter", image, 30, footprint=ball)
    yield from case("binary_erosion binary_dilation binary_opening binary_closing", mask)
    yield from case("binary_dilation", mask, ball, 3, brute_force=True, note="a ball, 3 times")
    yield from case("binary_hit_or_miss binary_fill_holes label distance_transform_edt", mask)
    yield from case("binary_propagation", mask & (image > 999), mask=mask)
    yield from case("distance_transform_edt", mask, (2, 0.7, 0.7), note="sampling")
    yield from case("distance_transform_edt", mask, return_indices=True, note="indices")
    yield from case("find_objects", labels)
    yield from case("sum sum_labels mean variance standard_deviation", image, labels, index)
    yield from case("minimum maximum median center_of_mass", image, labels, index)
    yield from case("minimum_position maximum_position extrema", image, labels, index)
    yield from case("histogram", image, 0, 1000, 32, labels, index)
    for order in (0, 1, 3):
        options: dict[str, Any] = {"order": order, "note": f"order {order}"}
        yield from case("zoom", image, 1.3, **options)
        yield from case("shift", image, 2.3, **options)
        yield from case("rotate", image, 20, **options)
        yield from case("affine_transform", image, matrix, **options)
        yield from case("map_coordinates", image, places, **options)
    yield from case("zoom", short, 1.3, order=1, note="order 1, int16")
    yield from case("zoom", short, 1.3, note="order 3, int16")


def on_the_cpu(call: Callable[[], object]) -> float:
    """The best of what a fifth of a second allows, in ms."""
    first = timeit.timeit(call, number=1)
    return 1e3 * min(
        first, *timeit.repeat(call, number=1, repeat=min(int(0.2 / first), 200)), first
    )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=("gpu", "cpu"))
    parser.add_argument("--side", type=int, default=256)
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    arguments = parser.parse_args()
    on_gpu = arguments.where == "gpu"
    os.environ["VOLFILT_DEVICE"] = "cuda:0" if on_gpu else "cpu"
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    peer = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
    time = partial(milliseconds, on_gpu=True) if on_gpu else on_the_cpu

    gains = []
    for name, note, given, keywords in cases(arguments.side, xp):
        title = f"{name}, {note}" if note else name
        if not re.search(arguments.only, title) or not hasattr(peer, name):
            continue
        ours, theirs = (partial(getattr(m, name), *given, **keywords) for m in (ndimage, peer))
        ours()
        ours_ms, their_ms = time(ours), time(theirs)
        gains.append(their_ms / ours_ms)
        print(f"{title:<40}{ours_ms:10.3f} ms{their_ms:11.3f} ms{gains[-1]:8.2f}", flush=True)
    print(f"least {min(gains):.2f}, geometric mean {statistics.geometric_mean(gains):.1f}")


if __name__ == "__main__":
    main()
