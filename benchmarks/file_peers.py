#!/usr/bin/env python3
"""Blurs files as a user of SimpleITK, SciPy or niimath would, and prints the seconds.

Imports are not timed. files.py runs this in a process of its own, so that the peak memory is the
peer's.
"""

import argparse
import importlib.resources
import math
import subprocess
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

Blur = Callable[[Path, Path], None]


def simpleitk_blur(sigma: float, mask_path: Path | None) -> Blur:
    import SimpleITK as sitk

    def smooth(image: Any) -> Any:
        return sitk.SmoothingRecursiveGaussian(image, sigma)

    def blur(source: Path, target: Path) -> None:
        image = sitk.ReadImage(source, sitk.sitkFloat32)
        if mask_path is None:
            result = smooth(image)
        else:
            mask = sitk.ReadImage(mask_path, sitk.sitkFloat32)
            scale = mask * sitk.Maximum(smooth(mask), 1e-6) ** -1
            frames = (image[:, :, :, t] for t in range(image.GetSize()[3]))
            result = sitk.JoinSeries([smooth(frame * mask) * scale for frame in frames])
        sitk.WriteImage(result, target)

    return blur


def scipy_blur(sigma: float, mask_path: Path | None) -> Blur:
    import nibabel
    import numpy
    from scipy import ndimage

    def blur(source: Path, target: Path) -> None:
        image = nibabel.load(source)
        voxels = image.get_fdata(dtype=numpy.float32)
        sigmas = [sigma / spacing for spacing in image.header.get_zooms()[:3]]

        def smooth(volume: Any) -> Any:
            return ndimage.gaussian_filter(volume, sigmas, mode="nearest")

        if mask_path is None:
            voxels = smooth(voxels)
        else:
            mask = nibabel.load(mask_path).get_fdata(dtype=numpy.float32)
            scale = mask / numpy.maximum(smooth(mask), 1e-6)
            for t in range(voxels.shape[3]):
                voxels[..., t] = smooth(voxels[..., t] * mask) * scale
        result = nibabel.Nifti1Image(voxels, image.affine, image.header)
        result.set_data_dtype(numpy.float32)
        nibabel.save(result, target)

    return blur


def niimath_blur(sigma: float, mask_path: Path | None) -> Blur:
    program = importlib.resources.files("niimath") / "bin" / "niimath"

    def run(source: Path, *arguments: object) -> None:
        subprocess.run([str(it) for it in (program, source, *arguments)], check=True)

    def blur(source: Path, target: Path) -> None:
        if mask_path is None:
            run(source, "-s", sigma, target)
        else:
            weights = target.with_name("weights.nii")
            run(mask_path, "-s", sigma, "-gz", 0, weights)
            run(source, "-mas", mask_path, "-s", sigma, "-div", weights, "-mas", mask_path, target)
            weights.unlink()

    return blur


PEERS = {"simpleitk": simpleitk_blur, "scipy": scipy_blur, "niimath": niimath_blur}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", choices=PEERS)
    parser.add_argument("inputs", nargs="+", type=Path)
    parser.add_argument("--folder", type=Path, required=True, help="for the outputs")
    parser.add_argument("--fwhm", type=float, required=True, help="in mm")
    parser.add_argument("--mask", type=Path, help="for inputs that are 4D series")
    options = parser.parse_args()

    blur = PEERS[options.peer](options.fwhm / math.sqrt(8 * math.log(2)), options.mask)
    start = time.perf_counter()
    for source in options.inputs:
        blur(source, options.folder / source.name)
    print(time.perf_counter() - start)


if __name__ == "__main__":
    main()
