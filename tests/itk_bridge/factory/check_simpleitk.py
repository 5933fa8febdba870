"""Runs SimpleITK with and without volfilt's ITK plugin, and compares results and times.

    python check_simpleitk.py PREFIX/lib/volfilt/plugin [--size 192]

SimpleITK must link the ITK that the plugin was built with, as conda-forge's does. The exit status
is 1 if a result differs by more than rounding, or if volfilt did not run a filter.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import SimpleITK as sitk

PEAK = 1000
ROUNDING = 2e-6 * PEAK
REPEATS = 2


def noise(size: int, pixel: str = "float32", components: tuple[int, ...] = ()) -> Any:
    values = np.random.default_rng(size).integers(0, PEAK, (size, size, size, *components))
    return sitk.GetImageFromArray(values.astype(pixel), isVector=bool(components))


def log_bias_field(image: Any) -> Any:
    """The usual recipe: a fit to the shrunk image, evaluated at full size."""
    shrunk = sitk.Shrink(image, [4] * 3)
    n4 = sitk.N4BiasFieldCorrectionImageFilter()
    n4.Execute(shrunk, shrunk > 0)
    return n4.GetLogBiasFieldAsImage(image)


def jobs(size: int) -> dict[str, tuple[Callable[[], Any], float]]:
    """Each job, and how far the plugin may move a pixel of its result."""
    floats, doubles, shorts = (noise(size, pixel) for pixel in ("float32", "float64", "int16"))
    shifts = sitk.GetArrayFromImage(noise(size, "float64", (3,))) / 333
    field = sitk.GetImageFromArray(shifts, isVector=True)
    diffuse = partial(sitk.GradientAnisotropicDiffusion, timeStep=0.05)
    turn = sitk.Euler3DTransform([size / 2] * 3, 0.1, 0.2, 0.3)
    resample = partial(sitk.Resample, floats, turn)
    biased = sitk.GetImageFromArray(
        (1 + sitk.GetArrayFromImage(shorts) % 3) * np.linspace(80, 120, size, dtype="float32")
    )
    return {
        "DiscreteGaussian": (partial(sitk.DiscreteGaussian, floats, 4.0), ROUNDING),
        "DiscreteGaussian, float64": (partial(sitk.DiscreteGaussian, doubles, 4.0), 1e-12 * PEAK),
        "SmoothingRecursiveGaussian": (partial(sitk.SmoothingRecursiveGaussian, floats), ROUNDING),
        "Convolution, 5³": (partial(sitk.Convolution, floats, noise(5), True), ROUNDING),
        "FFTConvolution, 15³": (partial(sitk.FFTConvolution, floats, noise(15), True), ROUNDING),
        "Mean": (partial(sitk.Mean, floats), ROUNDING),
        "Median": (partial(sitk.Median, floats), 0),
        "Median, int16": (partial(sitk.Median, shorts), 0),
        "GrayscaleDilate": (partial(sitk.GrayscaleDilate, floats), 0),
        "GrayscaleErode, int16": (partial(sitk.GrayscaleErode, shorts), 0),
        "GradientMagnitude": (partial(sitk.GradientMagnitude, floats), ROUNDING),
        "GradientMagnitudeRecursiveGaussian": (
            partial(sitk.GradientMagnitudeRecursiveGaussian, floats),
            ROUNDING,
        ),
        "Laplacian": (partial(sitk.Laplacian, floats), 12 * ROUNDING),
        "LaplacianRecursiveGaussian": (partial(sitk.LaplacianRecursiveGaussian, floats), ROUNDING),
        "UnsharpMask": (partial(sitk.UnsharpMask, floats), 2 * ROUNDING),
        "Bilateral": (partial(sitk.Bilateral, floats, 0.8), ROUNDING),
        "GradientAnisotropicDiffusion": (partial(diffuse, floats), ROUNDING),
        "N4BiasFieldCorrection, shrunk by 4": (partial(log_bias_field, biased), 0.005),
        "Warp": (partial(sitk.Warp, floats, field, sitk.sitkLinear, [size] * 3), ROUNDING),
        "Resample": (partial(resample, sitk.sitkLinear), ROUNDING),
        "Resample, B-spline": (partial(resample, sitk.sitkBSpline), ROUNDING),
        "Resample, nearest, int16": (
            partial(sitk.Resample, shorts, turn, sitk.sitkNearestNeighbor),
            0,
        ),
    }


def work(size: int, folder: Path) -> None:
    """Saves each job's result and best time, and names the job on stderr before it runs."""
    for name, (job, bound) in jobs(size).items():
        print(f"[{name}]", file=sys.stderr, flush=True)
        times = []
        for _ in range(REPEATS):
            start = time.perf_counter()
            image = job()
            times.append(time.perf_counter() - start)
        pixels = sitk.GetArrayViewFromImage(image)
        np.savez(folder / f"{name}.npz", pixels=pixels, seconds=min(times), bound=bound)


def run_worker(size: int, folder: Path, plugin: str) -> dict[str, str]:
    """Runs `work` in a process of its own, and returns what the plugin says ran each job."""
    folder.mkdir()
    command = [sys.executable, __file__, str(folder), "--size", str(size), "--worker"]
    variables = os.environ | {"ITK_AUTOLOAD_PATH": plugin, "VOLFILT_ITK_LOG": "1"}
    worker = subprocess.run(command, env=variables, stderr=subprocess.PIPE, text=True)
    if worker.returncode != 0:
        sys.exit(f"SimpleITK failed with status {worker.returncode}:\n{worker.stderr}")
    ran = {}
    for line in worker.stderr.splitlines():
        if line.startswith("["):
            name = line.strip("[]")
            ran[name] = "not replaced"
        elif line.startswith("volfilt: itk::"):
            ran[name] = line.split(": ", 2)[2]
        else:
            print(line, file=sys.stderr)
    return ran


def compare(size: int, plugin: Path) -> bool:
    passed = True
    with tempfile.TemporaryDirectory() as scratch:
        alone, plugged = Path(scratch, "alone"), Path(scratch, "plugged")
        run_worker(size, alone, "")
        ran = run_worker(size, plugged, str(plugin))
        print(f"{'':36}{'ITK ms':>8}{'plugin':>8}{'gain':>7}{'difference':>12}  what ran")
        for name, runner in ran.items():
            theirs, ours = (np.load(folder / f"{name}.npz") for folder in (alone, plugged))
            difference = np.abs(ours["pixels"].astype("float64") - theirs["pixels"]).max()
            good = difference <= theirs["bound"] and runner.startswith("volfilt on")
            passed = passed and good
            before, after = 1000 * theirs["seconds"], 1000 * ours["seconds"]
            print(
                f"{name:36}{before:8.0f}{after:8.1f}{before / after:7.1f}{difference:12.1e}  "
                f"{runner}{'' if good else '  FAILED'}"
            )
    return passed


def main() -> None:
    parser = argparse.ArgumentParser(description="Checks volfilt's ITK plugin with SimpleITK.")
    parser.add_argument("folder", type=Path, help="the folder that holds the plugin")
    parser.add_argument("--size", type=int, default=192, help="pixels along each axis")
    parser.add_argument("--worker", action="store_true", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if not arguments.folder.is_dir():
        parser.error(f"{arguments.folder} is not a folder")
    if arguments.worker:
        work(arguments.size, arguments.folder)
    elif not compare(arguments.size, arguments.folder.resolve()):
        sys.exit(1)


if __name__ == "__main__":
    main()
