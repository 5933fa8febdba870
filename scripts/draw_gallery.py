"""Writes docs/gallery.md and its pictures: python scripts/draw_gallery.py build/bin/volfilt

It runs each command as the page shows it, on the sample head, and needs matplotlib and nibabel.
"""

import filecmp
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import matplotlib.image
import nibabel
import numpy as np

ROOT = Path(__file__).parent.parent
INPUTS = {
    "head": "phantom.nii.gz resample --spacing 1.25,1.25,4 --interpolation nearest",
    "mask": "head.nii threshold --min 100",
    "brain": "head.nii gaussian --sigma 2 threshold --min 45 keep-largest fill-holes erode --radius 6,6,0",
    "labels": "head.nii median --radius 3,3,1 divide --with 40 gaussian --sigma 0 --type uint8",
    "specks": "head.nii threshold --min 115",
    "soft": "head.nii convolve --kernel kernels/oblique_psf.nii --normalize",
}
LOOK_THE_SAME = {"add", "normalize"}
IBSI = "Whybra et al., Radiology 310, 2024"

# By section: the input, the step with its options, and where its method comes from.
# ruff: noqa: E501
# fmt: off
SECTIONS = {
    "Blurring and denoising": [
        ("head", "gaussian --fwhm 8", "Lindeberg, IEEE TPAMI 12, 1990; Deriche, INRIA report 1893, 1993"),
        ("head", "mean --radius 3,3,0", ""),
        ("head", "median --radius 3,3,1", "Huang, Yang and Tang, IEEE TASSP 27, 1979"),
        ("head", "rank --percentile 80 --radius 3,3,1", ""),
        ("head", "bilateral --sigma 3 --range-sigma 20", "Tomasi and Manduchi, ICCV 1998"),
        ("head", "nlmeans --noise 12 --search-radius 4,4,1", "Coupé et al., IEEE TMI 27, 2008; Manjón et al., JMRI 31, 2010"),
        ("head", "diffusion --iterations 20", "Perona and Malik, IEEE TPAMI 12, 1990"),
    ],
    "Edges and sharpness": [
        ("head", "gradient-magnitude --sigma 2", ""),
        ("head", "laplacian --sigma 2", ""),
        ("soft", "unsharp --sigma 4 --amount 2", ""),
        ("head", "vesselness --sigmas 2,3", "Frangi et al., MICCAI 1998"),
        ("head", "separable --x 1,1,0,-1,-1", ""),
        ("head", "convolve --kernel kernels/oblique_psf.nii --resample-kernel --normalize", ""),
        ("soft", "deconvolve --kernel kernels/oblique_psf.nii --iterations 30", "Richardson, JOSA 62, 1972; Lucy, Astronomical Journal 79, 1974"),
    ],
    "Radiomics": [
        ("head", "laplacian-of-gaussian --sigma 3", "Marr and Hildreth, Proc. R. Soc. B 207, 1980; " + IBSI),
        ("head", "laws --kernel E5L5S5 --pool max --energy-radius 2", "Laws, Proc. SPIE 238, 1980"),
        ("head", "gabor --sigma 4 --wavelength 10 --angle 45", "Daugman, JOSA A 2, 1985"),
        ("head", "wavelet --family coif1 --band HLL --level 2", "Daubechies, Ten Lectures on Wavelets, 1992; Portilla and Simoncelli, IJCV 40, 2000"),
    ],
    "Intensities": [
        ("shaded", "n4 --mask brain.nii --shrink 2", "Tustison et al., IEEE TMI 29, 2010"),
        ("head", "threshold --otsu", "Otsu, IEEE TSMC 9, 1979"),
        ("head", "clip --min 60 --max 130", ""),
        ("head", "normalize --mask brain.nii", ""),
        ("head", "add --with 100", ""),
        ("head", "subtract --with soft.nii", ""),
        ("head", "multiply --with mask.nii", ""),
        ("shaded", "divide --with head.nii", ""),
        ("head", "apply-mask --mask brain.nii", ""),
    ],
    "Grids": [
        ("head", "resample --spacing 6 --antialias", "Unser, IEEE Signal Processing Magazine 16, 1999"),
        ("head", "warp --field field.nii", ""),
        ("head", "crop --mask brain.nii", ""),
        ("head", "pad --by 30,30,0 --boundary mirror", ""),
        ("head", "reorient --to PLS", ""),
    ],
    "Masks and labels": [
        ("mask", "dilate --radius 3mm --shape ball", "van Herk, Pattern Recognition Letters 13, 1992"),
        ("mask", "erode --radius 3mm --shape ball", ""),
        ("mask", "open --radius 3mm --shape ball", "Serra, Image Analysis and Mathematical Morphology, 1982"),
        ("mask", "close --radius 6mm --shape ball", ""),
        ("mask", "distance", "Saito and Toriwaki, Pattern Recognition 27, 1994"),
        ("mask", "components", "Rosenfeld and Pfaltz, JACM 13, 1966"),
        ("mask", "keep-largest", ""),
        ("specks", "remove-small --volume 500", ""),
        ("mask", "fill-holes --per-slice z", ""),
        ("labels", "margin --by 8mm", ""),
        ("labels", "relabel --keep 3,4", ""),
    ],
}
# fmt: on


def make_what_no_step_can(folder: Path) -> None:
    head: Any = nibabel.load(folder / "head.nii")
    x, y, _ = np.meshgrid(*(np.linspace(-1, 1, n) for n in head.shape), indexing="ij")
    shaded = head.get_fdata() * np.exp(0.5 * x + 0.3 * y)
    nibabel.save(nibabel.Nifti1Image(shaded, head.affine), folder / "shaded.nii")
    waves = np.stack([8 * np.sin(6 * y), 0 * x, 0 * x], axis=-1)[:, :, :, None]
    field = nibabel.Nifti1Image(waves, head.affine)
    field.header.set_intent("vector")
    nibabel.save(field, folder / "field.nii")


def picture_of(path: Path, name: str, in_colour: bool) -> str:
    """Saves the middle slice, and returns its tag."""
    image: Any = nibabel.load(path)
    plane = image.get_fdata()[:, :, image.shape[2] // 2].T[::-1]
    if in_colour:
        pixels = (
            matplotlib.colormaps["tab10"](plane.astype(int) % 10)[..., :3] * (plane > 0)[..., None]
        )
    else:
        low, high = np.nanpercentile(plane, (0.5, 99.5))
        pixels = np.repeat(np.nan_to_num((plane - low) / (high - low)).clip(0, 1)[..., None], 3, 2)
    matplotlib.image.imsave(
        ROOT / f"docs/gallery/{name}.png", pixels, pil_kwargs={"optimize": True}
    )
    return f'<img src="gallery/{name}.png" width="128" alt="{name}">'


def main(program: str, folder: Path) -> None:
    def run(command: str, output: str) -> Path:
        subprocess.run([program, *command.split(), "-o", output, "--quiet"], cwd=folder, check=True)
        return folder / output

    shutil.copytree(ROOT / "data", folder, dirs_exist_ok=True)
    (ROOT / "docs/gallery").mkdir(exist_ok=True)
    for name, command in INPUTS.items():
        run(command, f"{name}.nii")
    make_what_no_step_can(folder)

    page = "# Gallery\n\n<!-- scripts/draw_gallery.py writes this file. -->\n\n"
    page += "Each picture is the middle slice of the synthetic [sample head](../data/README.md), from its 0.5th to its\n"
    page += "99.5th percentile. So `add` and `normalize` look like their input.\n"
    for title, rows in SECTIONS.items():
        page += f"\n## {title}\n\n| Before | After | Step | Method |\n|---|---|---|---|\n"
        for given, step, paper in rows:
            name, _, options = step.partition(" ")
            before = picture_of(folder / f"{given}.nii", f"input-{given}", given == "labels")
            result = run(f"{given}.nii {step}", "out.nii")
            after = picture_of(result, name, given == "labels" or name == "components")
            first, second = (ROOT / f"docs/gallery/{it}.png" for it in (f"input-{given}", name))
            if filecmp.cmp(first, second, shallow=False) and name not in LOOK_THE_SAME:
                sys.exit(f"the picture of {name} shows no change")
            command = f"[`{name}`](steps.md#{name})" + (f" `{options}`" if options else "")
            page += f"| {before} | {after} | {command} | {paper} |\n"
    (ROOT / "docs/gallery.md").write_text(page, encoding="utf-8")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(str(Path(sys.argv[1]).resolve()), Path(scratch))
