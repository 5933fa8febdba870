#!/usr/bin/env python3
"""Plots a sweep's times beside CuPy's and the floor.

volfilt_benchmarks --benchmark_filter=sweep/ --benchmark_out=results.json
cupy_peer.py results.json --json merged.json
plot_sweep.py merged.json sweep.png
"""

import argparse
import json
import sys
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, NullFormatter

OURS, PEER, FLOOR = "#1565c0", "#c62828", "#616161"

Cases = list[dict[str, Any]]


def draw(axes: Any, cases: Cases, kind: str, column: str, label: str, **style: Any) -> None:
    prefix = f"sweep/{kind}:"
    points = [
        (int(case["case"].removeprefix(prefix).split("/")[0].split(",")[0]), case[column])
        for case in cases
        if case["case"].startswith(prefix)
    ]
    if not points:
        sys.exit(f"plot_sweep.py: there is no {prefix} case")
    axes.plot(*zip(*points, strict=True), label=label, markersize=5, **style)


def plot(cases: Cases, card: str) -> Any:
    figure = Figure(figsize=(10, 4), layout="constrained")
    figure.suptitle(f"512³ float32 on an {card}")
    separable, dense = figure.subplots(1, 2)

    draw(separable, cases, "separable", "cupy_ms", "CuPy", color=PEER, marker=".")
    draw(separable, cases, "separable", "volfilt_ms", "volfilt", color=OURS, marker=".")
    draw(separable, cases, "separable", "floor_ms", "floor", color=FLOOR, linestyle=":")
    separable.set(xlabel="Radius of a separable filter", ylabel="ms")

    draw(dense, cases, "dense", "cupy_ms", "CuPy, direct", color=PEER, linestyle="--")
    draw(dense, cases, "auto", "cupy_ms", "CuPy, direct or FFT", color=PEER, marker=".")
    draw(dense, cases, "dense", "volfilt_ms", "volfilt, direct", color=OURS, linestyle="--")
    draw(dense, cases, "auto", "volfilt_ms", "volfilt, by its choice", color=OURS, marker=".")
    draw(dense, cases, "dense", "floor_ms", "floor, direct", color=FLOOR, linestyle=":")
    dense.set(xlabel="Side of a dense kernel")

    for axes in (separable, dense):
        axes.set_yscale("log")
        axes.yaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
        axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
        axes.yaxis.set_minor_formatter(NullFormatter())
        axes.grid(alpha=0.3)
        axes.legend(frameon=False)
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("merged", type=Path, help="what cupy_peer.py --json wrote")
    parser.add_argument("picture", type=Path, help="a .png or .svg file to write")
    arguments = parser.parse_args()
    try:
        run = json.loads(arguments.merged.read_text())
        figure = plot(run["cases"], run["context"]["gpu"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        sys.exit(f"plot_sweep.py: cannot read {arguments.merged} as merged figures: {error}")
    figure.savefig(arguments.picture, dpi=100)


if __name__ == "__main__":
    main()
