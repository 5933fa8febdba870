#!/usr/bin/env python3
"""Times CuPy on the device cases of a benchmark run, and prints both as a Markdown table.

volfilt_benchmarks --benchmark_filter=device/ --benchmark_out=results.json
cupy_peer.py results.json --json merged.json
"""

import argparse
import functools
import json
import statistics
import sys
from collections.abc import Callable
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

try:
    import cupy
    from cupyx.scipy import ndimage, signal
except ImportError as error:
    sys.exit(f"cupy_peer.py: cannot import CuPy: {error}")

SAMPLES = 5
CALLS_PER_SAMPLE = 2

Filter = Callable[..., object]


def separable(parameters: list[int], dtype: str) -> Filter:
    sigma = [radius / 4 for radius in reversed(parameters)]
    return functools.partial(ndimage.gaussian_filter, sigma=sigma, truncate=4.0)


def gaussian(parameters: list[int], dtype: str) -> Filter:
    return functools.partial(ndimage.gaussian_filter, sigma=parameters[0])


def dense(parameters: list[int], dtype: str) -> Filter:
    weights = cupy.random.uniform(0.1, 1.0, tuple(parameters * 3)).astype(dtype)
    return functools.partial(ndimage.convolve, weights=weights)


def fft(parameters: list[int], dtype: str) -> Filter:
    """CuPy's FFT convolution has only the zero boundary, and allocates its own output."""
    weights = cupy.random.uniform(0.1, 1.0, tuple(parameters * 3)).astype(dtype)
    return lambda volume, **_: signal.fftconvolve(volume, weights, mode="same")


def window(function: Filter) -> Callable[[list[int], str], Filter]:
    return lambda parameters, _: functools.partial(function, size=2 * parameters[0] + 1)


def derivative(plain: Filter) -> Callable[[list[int], str], Filter]:
    """With a sigma it blurs once and then takes differences, as volfilt does."""

    def smoothed(volume: Any, output: Any, mode: str, sigma: int) -> Any:
        return plain(ndimage.gaussian_filter(volume, sigma, mode=mode), output=output, mode=mode)

    return lambda parameters, _: (
        functools.partial(smoothed, sigma=parameters[0]) if parameters[0] else plain
    )


def central_gradient_magnitude(volume: Any, output: Any, mode: str) -> Any:
    weights = cupy.array([-0.5, 0, 0.5], volume.dtype)

    def difference(source: Any, axis: int, target: Any, rule: str, value: float) -> Any:
        return ndimage.correlate1d(source, weights, axis, target, rule, value)

    return ndimage.generic_gradient_magnitude(volume, difference, output, mode)


# By their names in device.cpp.
FILTERS = {
    "separable": separable,
    "discrete": gaussian,
    "recursive": gaussian,
    "dense": dense,
    "fft": fft,
    "median": window(ndimage.median_filter),
    "mean": window(ndimage.uniform_filter),
    "dilate": window(ndimage.maximum_filter),
    "gradient-magnitude": derivative(central_gradient_magnitude),
    "laplacian": derivative(ndimage.laplace),
}


@dataclass
class Row:
    case: str
    volfilt_ms: float
    floor_ms: float
    x_floor: float
    x_copy: float
    cupy_ms: float
    speed_up: float


def median_ms(call: Callable[[], object]) -> float:
    """The calls before the first event are the warm-up, in which CuPy compiles its kernels."""
    events = [cupy.cuda.Event() for _ in range(SAMPLES + 1)]
    for event in events:
        for _ in range(CALLS_PER_SAMPLE):
            call()
        event.record()
    events[-1].synchronize()
    times: list[float] = list(map(cupy.cuda.get_elapsed_time, events[:-1], events[1:]))
    return statistics.median(times) / CALLS_PER_SAMPLE


@functools.cache
def time_cupy(filter_name: str, size: str, dtype: str) -> float:
    """Takes the parts of a case's name, such as "dense:3", "181x217x181" and "float32"."""
    kind, parameters = filter_name.split(":")
    if kind == "auto":  # CuPy does not choose, so it gets the quicker of its two.
        return min(time_cupy(f"{way}:{parameters}", size, dtype) for way in ("dense", "fft"))
    apply = FILTERS[kind]([int(value) for value in parameters.split(",")], dtype)
    shape = tuple(int(length) for length in reversed(size.split("x")))
    volume = cupy.random.uniform(0, 100, shape).astype(dtype)
    output = cupy.empty_like(volume)
    return median_ms(lambda: apply(volume, output=output, mode="nearest"))


def is_comparable(result: dict[str, Any]) -> bool:
    return (
        result["name"].startswith(("device/", "sweep/"))
        and result["name"].split("/")[1].split(":")[0] in {*FILTERS, "auto"}
        and result["run_type"] == "iteration"
        and not result.get("error_occurred")
    )


def compare(result: dict[str, Any]) -> Row:
    case = result["name"].split("/iterations:")[0]
    ours = result["real_time"]
    theirs = time_cupy(*case.split("/")[1:4])
    return Row(
        case, ours, result["floor_ms"], result["x_floor"], result["x_copy"], theirs, theirs / ours
    )


def print_table(rows: list[Row]) -> None:
    print("| Case | volfilt, ms | Floor, ms | Over floor | Over copy | CuPy, ms | Speed-up |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    for row in rows:
        print(
            f"| `{row.case}` | {row.volfilt_ms:.3f} | {row.floor_ms:.3f} | {row.x_floor:.2f} "
            f"| {row.x_copy:.2f} | {row.cupy_ms:.3f} | {row.speed_up:.1f} |"
        )


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("results", type=Path, help="what --benchmark_out wrote, on this machine")
    parser.add_argument("--json", type=Path, help="also write the merged figures to this file")
    arguments = parser.parse_args()

    try:
        run = json.loads(arguments.results.read_text())
        results = [result for result in run["benchmarks"] if is_comparable(result)]
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"cupy_peer.py: cannot read {arguments.results} as benchmark results: {error}")
    if not results:
        sys.exit(f"cupy_peer.py: {arguments.results} has no device/ or sweep/ case that ran")

    rows = [compare(result) for result in results]
    print_table(rows)
    if arguments.json:
        context = run["context"] | {"cupy": cupy.__version__}
        merged = {"context": context, "cases": [asdict(row) for row in rows]}
        arguments.json.write_text(json.dumps(merged, indent=2) + "\n")


if __name__ == "__main__":
    main()
