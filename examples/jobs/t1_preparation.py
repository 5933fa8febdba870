"""Denoises a T1, removes its bias, and normalises it: python t1_preparation.py T1 BRAIN OUTPUT"""

import sys

import volfilt
from volfilt.steps import N4, Nlmeans, Normalize, Resample


def prepared(t1: volfilt.Image, brain: volfilt.Image) -> volfilt.Image:
    chain = [
        Nlmeans(rician=True),
        N4(mask=brain),
        Resample(new_spacing=1.2),
        Normalize(mask=volfilt.resample(brain, new_spacing=1.2, interpolation="nearest")),
    ]
    return volfilt.run(t1, chain)


def main(t1: str, brain: str, output: str) -> None:
    volfilt.write(prepared(volfilt.read(t1), volfilt.read(brain)), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
