#!/usr/bin/env python3
"""Sweeps the steps over types, radii and batches: on a GPU beside CuPy, on the CPU beside SciPy.

It names each case that is slower than its peer, and each step from one radius to the next that
costs over twice what the added work explains.

benchmarks/cliffs.py gpu gpu.json
benchmarks/cliffs.py cpu cpu.json
benchmarks/plot_cliffs.py gpu.json cpu.json cliffs.png
"""

import argparse
import dataclasses
import importlib
import json
import os
import re
import statistics
import timeit
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from cliff_cases import STEPS, Job

import volfilt

TYPES = ("uint8", "int16", "float16", "float32", "float64")
RADII = {
    1: (*range(1, 14), 16, 20, 30, 50),
    2: (*range(1, 9), 10, 12, 15, 20),
    3: (*range(1, 9), 10),
}
LONGEST_PEER_MS = 400  # After a peer has taken this long, it skips larger radii.


@dataclasses.dataclass
class Case:
    group: str
    step: str
    variant: str
    shape: tuple[int, ...]
    dtype: str = "float32"
    radius: int = 2
    axes: tuple[int, ...] = (0, 1, 2)


def headline_cases() -> Iterator[Case]:
    large, medium = (512,) * 3, (256,) * 3
    case = partial(Case, "headline")
    for dtype in ("float32", "int16", "uint8", "float16"):
        yield case("gaussian", dtype, large, dtype, 4)
    yield case("gaussian in a mask", "radius 4", large, radius=4)
    yield case("gaussian", "64 patches", (64, 32, 32, 32), radius=4, axes=(1, 2, 3))
    yield case("gaussian", "200 frames", (200, 60, 96, 96), radius=4, axes=(1, 2, 3))
    yield case("gaussian", "time innermost", (60, 96, 96, 200), radius=4)
    yield case("gaussian", "along time", (60, 96, 96, 200), radius=4, axes=(3,))
    for radius, shape in ((1, large), (2, large), (3, medium), (5, medium), (7, medium)):
        yield case("median", f"radius {radius}", shape, radius=radius)
    for radius in (10, 30, 200):
        yield case("dilate", f"radius {radius}", large, radius=radius)
    for radius, shape in ((2, large), (20, medium)):
        yield case("dilate by a ball", f"radius {radius}", shape, radius=radius)
    for step in ("bilateral", "bilateral, range 30"):
        yield case(step, "sigma 2", medium, radius=5)


def host_headline_cases() -> Iterator[Case]:
    case = partial(Case, "headline")
    for dtype in ("float32", "int16"):
        yield case("gaussian", dtype, (384,) * 3, dtype, 4)
    yield case("gaussian", "along time", (60, 96, 96, 200), radius=4, axes=(3,))
    yield case("gaussian", "along outer time", (200, 60, 96, 96), radius=4, axes=(0,))
    yield case("dilate", "radius 50", (256,) * 3, radius=50)


def cases(on_gpu: bool) -> Iterator[Case]:
    cube = (256 if on_gpu else 96,) * 3
    frame = (30, 48, 48) if on_gpu else (12, 16, 16)
    batches = {
        "patches": ((64 if on_gpu else 16, 32, 32, 32), (1, 2, 3)),
        "slices": ((1024 if on_gpu else 128, 64, 64), (1, 2)),
        "time innermost": ((*frame, 200), (0, 1, 2)),
        "along time": ((12, 16, 16, 200), (3,)),
    }
    yield from headline_cases() if on_gpu else host_headline_cases()
    for name, step in STEPS.items():
        for dtype in TYPES:
            yield Case("types", name, dtype, cube, dtype)
        for radius in RADII.get(step.power, ()):
            yield Case("radii", name, str(radius), cube, radius=radius)
        for variant, (shape, axes) in batches.items():
            yield Case("batches", name, variant, shape, axes=axes)


def milliseconds(call: Callable[[], object], on_gpu: bool) -> float:
    """A median after a warm-up, of fewer runs if they are long."""

    def once(in_a_row: int) -> float:
        if not on_gpu:
            return 1e3 * timeit.timeit(call, number=in_a_row) / in_a_row
        from python_calls import gpu_microseconds

        return gpu_microseconds(call, in_a_row) / 1e3

    once(1)
    first = once(1)
    if first > 50:
        return first
    return statistics.median(once(10 if first < 2 else 1) for _ in range(5))


def job_for(case: Case, on_gpu: bool) -> Job:
    xp = importlib.import_module("cupy" if on_gpu else "numpy")
    ndimage = importlib.import_module("cupyx.scipy.ndimage" if on_gpu else "scipy.ndimage")
    xp.random.seed(1)
    values = xp.random.random(case.shape) * 250
    if STEPS[case.step].takes_masks:
        values = ndimage.uniform_filter(values, 5) > 125
    return Job(values.astype(case.dtype), case.axes, case.radius, xp, ndimage)


def findings(result: dict[str, Any], before: dict[str, Any] | None) -> Iterator[str]:
    if result["peer_ms"] is not None and result["ms"] > result["peer_ms"]:
        yield "SLOWER"
    if before is not None:
        sides = (2 * result["radius"] + 1) / (2 * before["radius"] + 1)
        if result["ms"] > 2 * before["ms"] * sides ** STEPS[result["step"]].power:
            yield "CLIFF"


def sweep(on_gpu: bool, pattern: str, with_peers: bool) -> Iterator[dict[str, Any]]:
    latest: dict[str, dict[str, Any]] = {}
    for case in cases(on_gpu):
        name = f"{case.group}/{case.step}/{case.variant}"
        if not re.search(pattern, name):
            continue
        step, job = STEPS[case.step], job_for(case, on_gpu)
        before = latest.get(case.step) if case.group == "radii" else None
        is_quick = before is None or (before["peer_ms"] or LONGEST_PEER_MS) < LONGEST_PEER_MS
        is_vast = case.group == "headline" and step.power > 1 and case.radius > 3
        peer = step.peer if with_peers and is_quick and not is_vast else None
        copy = partial(job.xp.copyto, job.xp.empty_like(job.array), job.array)
        result = dataclasses.asdict(case) | {
            "ms": milliseconds(partial(step.ours, job), on_gpu),
            "peer_ms": milliseconds(partial(peer, job), on_gpu) if peer else None,
            "copy_ms": milliseconds(copy, on_gpu) if case.group == "headline" else None,
        }
        if case.group == "radii":
            latest[case.step] = result
        times = (
            f"{result[key]:9.3f}" if result[key] else " " * 9
            for key in ("ms", "peer_ms", "copy_ms")
        )
        print(f"{name:<44}", *times, *findings(result, before), flush=True)
        yield result


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("where", choices=("gpu", "cpu"))
    parser.add_argument("results", type=Path, help="a JSON file to write")
    parser.add_argument("--only", default="", help="a regular expression for the cases' names")
    parser.add_argument("--no-peers", action="store_true")
    arguments = parser.parse_args()
    on_gpu = arguments.where == "gpu"
    os.environ["VOLFILT_DEVICE"] = "cuda:0" if on_gpu else "cpu"
    warnings.simplefilter("ignore")
    device = volfilt.devices()[os.environ["VOLFILT_DEVICE"]]
    print(f"{device:<44}", *(f"{title:>9}" for title in ("ms", "peer", "copy")))
    results = list(sweep(on_gpu, arguments.only, not arguments.no_peers))
    arguments.results.write_text(json.dumps({"device": device, "results": results}))


if __name__ == "__main__":
    main()
