"""Prepares a CT for a network: python ct_for_a_network.py CT OUTPUT"""

import sys

import volfilt
from volfilt.steps import Clip, Crop, Normalize, Reorient, Resample


def prepared(ct: volfilt.Image) -> volfilt.Image:
    body = volfilt.threshold(ct, -500)
    chain = [
        Reorient("RAS"),
        Crop(body),
        Clip(percentiles=(0.5, 99.5)),
        Resample(new_spacing=1.5, interpolation="cubic", boundary="mirror"),
        Normalize(),
    ]
    return volfilt.run(ct, chain)


def main(ct: str, output: str) -> None:
    volfilt.write(prepared(volfilt.read(ct)), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
