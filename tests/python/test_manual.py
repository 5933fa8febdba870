"""The walkthroughs of docs/jobs.md run as they are printed, and the gallery has every step."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import volfilt

ROOT = Path(__file__).parent.parent.parent


@pytest.mark.skipif(not shutil.which("volfilt"), reason="the command line is not on the PATH")
def test_each_jobs_command_and_script_agree(tmp_path):
    page = (ROOT / "docs/jobs.md").read_text(encoding="utf-8")
    for folder in ("data", "examples"):
        (tmp_path / folder).symlink_to(ROOT / folder)
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    printed = subprocess.run(
        ["bash", "-ec", "\n".join(re.findall(r"^    (.*)", page, re.MULTILINE))],
        cwd=tmp_path,
        env=os.environ | {"PATH": path, "PYTHONPATH": str(Path(volfilt.__file__).parent.parent)},
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout

    for command, script in [
        ("ready", "ready_too"),
        ("clean", "labels"),
        ("t1_ready", "t1_ready_too"),
        ("log_3mm", "filtered/log_3mm"),
        ("wavelet_LHH", "filtered/wavelet_LHH"),
    ]:
        first, second = (volfilt.read(tmp_path / f"{name}.nii.gz") for name in (command, script))
        assert np.ptp(first.array) > 0
        np.testing.assert_allclose(first.array, second.array, atol=1e-5 * np.ptp(first.array))
        np.testing.assert_allclose(first.affine, second.affine, atol=1e-4)
    assert len(list((tmp_path / "filtered").iterdir())) == 13
    assert [line.split(",")[0] for line in printed.splitlines()] == [*"123", "label", *"123"]


def test_the_gallery_has_a_picture_of_every_step():
    steps = re.findall(
        r"^## (.*)", (ROOT / "docs/steps.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    gallery = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    assert len(steps) > 40
    for step in steps:
        assert f"(steps.md#{step})" in gallery
        assert (ROOT / f"docs/gallery/{step}.png").exists()
