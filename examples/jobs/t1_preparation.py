"""Denoises a T1, removes its bias, and normalises it: python t1_preparation.py T1 BRAIN OUTPUT"""

import sys

import volfilt
from volfilt.steps import N4, Nlmeans, Resample


def prepared(t1: volfilt.Image, brain: volfilt.Image) -> volfilt.Image:
    even = volfilt.run(t1, [Nlmeans(rician=True), N4(mask=brain), Resample(new_spacing=1.2)])
    return volfilt.normalize(even, mask=volfilt.resample(brain, like=even, interpolation="nearest"))


def main(t1: str, brain: str, output: str) -> None:
    volfilt.write(prepared(volfilt.read(t1), volfilt.read(brain)), output)


if __name__ == "__main__":
    main(*sys.argv[1:])
