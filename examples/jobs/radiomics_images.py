"""Makes the 13 filtered images of a radiomics study: python radiomics_images.py CT FOLDER"""

import sys
from collections.abc import Iterator
from pathlib import Path

import volfilt


def filtered(ct: volfilt.Image) -> Iterator[tuple[str, volfilt.Image]]:
    even = volfilt.resample(ct, new_spacing=2, interpolation="cubic", boundary="mirror")
    for mm in (2, 3, 4, 5, 6):
        yield f"log_{mm}mm", volfilt.laplacian_of_gaussian(even, mm, scale_normalize=True)
    for band, image in volfilt.wavelet(even, "coif1", "all", boundary="wrap").items():
        yield f"wavelet_{band}", image


def main(ct: str, folder: str) -> None:
    Path(folder).mkdir(exist_ok=True)
    for name, image in filtered(volfilt.read(ct)):
        volfilt.write(image, Path(folder, f"{name}.nii.gz"))


if __name__ == "__main__":
    main(*sys.argv[1:])
