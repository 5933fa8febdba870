#!/usr/bin/env python3
"""Plots what cliffs.py measured, with a row of panels for each machine.

plot_cliffs.py gpu.json cpu.json cliffs.png
"""

import json
import sys
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter

Results = list[dict[str, Any]]
PLAIN = FuncFormatter(lambda value, _: f"{value:g}")


def draw_radii(axes: Any, results: Results) -> None:
    for step, group in groupby(results, itemgetter("step")):
        cases = list(group)
        radii = [case["radius"] for case in cases]
        (line,) = axes.plot(radii, [case["ms"] for case in cases], ".-", label=step)
        axes.plot(radii, [case["peer_ms"] for case in cases], ":", color=line.get_color())
    side = results[0]["shape"][0]
    axes.set(
        xscale="log",
        yscale="log",
        ylabel="ms",
        xlabel=f"Radius, on {side}³ float32. Peers are dotted",
    )
    axes.set_xticks((1, 2, 3, 5, 10, 20, 50))
    axes.xaxis.set_major_formatter(PLAIN)
    axes.yaxis.set_major_formatter(PLAIN)
    axes.legend(frameon=False, fontsize=7, loc="upper left", bbox_to_anchor=(1, 1))


def draw_leads(axes: Any, results: Results) -> None:
    compared = [case for case in results if case["peer_ms"]]
    for variant, marker in zip(
        dict.fromkeys(case["variant"] for case in compared), "osd^v", strict=False
    ):
        cases = [case for case in compared if case["variant"] == variant]
        leads = [case["peer_ms"] / case["ms"] for case in cases]
        axes.plot(leads, [case["step"] for case in cases], marker, markersize=4, label=variant)
    axes.axvline(1, color="black", linewidth=1)
    axes.set(xscale="log", xlabel="Times the peer's speed")
    axes.xaxis.set_major_formatter(PLAIN)
    axes.tick_params(axis="y", labelsize=8)
    axes.invert_yaxis()
    axes.legend(frameon=False, fontsize=7)


def main() -> None:
    *runs, picture = sys.argv[1:]
    figure = Figure(figsize=(14, 4.6 * len(runs)), layout="constrained")
    for row, path in zip(figure.subfigures(len(runs), squeeze=False).flat, runs, strict=True):
        run = json.loads(Path(path).read_text())
        row.suptitle(run["device"])
        panels = (("radii", draw_radii), ("types", draw_leads), ("batches", draw_leads))
        for axes, (group, draw) in zip(row.subplots(1, 3), panels, strict=True):
            draw(axes, [case for case in run["results"] if case["group"] == group])
            axes.grid(alpha=0.3)
    figure.savefig(picture, dpi=90)


if __name__ == "__main__":
    main()
