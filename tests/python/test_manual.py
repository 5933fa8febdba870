"""The walkthroughs of docs/jobs.md run as they are printed, and the gallery has every step."""

import os
import re
import runpy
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
    assert [line.split(",")[0] for line in printed.splitlines()] == [*"12", "label", *"12"]


def script(name):
    return runpy.run_path(str(ROOT / f"examples/jobs/{name}.py"))


@pytest.mark.parametrize("orientation", ["RAS", "LPS", "PIL"])
def test_labels_from_what_the_network_saw_land_on_the_scans_anatomy(orientation):
    organs = np.zeros((60, 50, 40), np.uint8)
    organs[8:40, 5:35, 10:36] = 1
    organs[10:22, 8:20, 14:24] = 2
    truth = volfilt.reorient(volfilt.Image(organs, np.diag([0.8, 0.8, 2, 1])), orientation)
    scan = volfilt.Image(truth.array * np.int16(700) - np.int16(1000), truth.affine)
    seen = script("ct_for_a_network")["prepared"](scan)
    labels_seen = volfilt.resample(truth, like=seen, interpolation="label").array.T
    scores = np.float32([labels_seen == label for label in range(3)])

    labels, regions = script("after_the_network")["measured"](scores, seen, scan)
    np.testing.assert_allclose(labels.affine, scan.affine, atol=1e-6)
    for label in (1, 2):
        found, wanted = labels.array == label, truth.array == label
        assert 2 * (found & wanted).sum() / (found.sum() + wanted.sum()) > 0.85
    assert [region["median"] for region in regions] == [-300, 400]


@pytest.mark.parametrize("shape", [(120, 110, 50), (61, 59, 43), (60, 60, 60)])
def test_no_rounding_of_the_networks_grid_shifts_the_labels(shape):
    centre = (np.array(shape) - 1) / 2
    radii = np.linalg.norm(np.indices(shape).T - centre, axis=-1).T
    scan = volfilt.Image(np.float32(radii), np.eye(4))
    seen = volfilt.resample(scan, new_spacing=3)
    scores = np.stack([seen.array.T - 14, 14 - seen.array.T])
    measured = script("after_the_network")["measured"]
    labels, _ = measured(scores, seen, scan)
    np.testing.assert_allclose(np.argwhere(labels.array).mean(0), centre, atol=0.05)
    with pytest.raises(ValueError, match="must have shape"):
        measured(scores[:, 1:], seen, scan)


def test_a_t1_is_prepared_the_same_with_a_cropped_mask():
    t1 = volfilt.resample(volfilt.read(ROOT / "data/phantom.nii.gz"), new_spacing=4)
    brain = volfilt.threshold(t1, otsu=True)
    prepared = script("t1_preparation")["prepared"]
    cropped = volfilt.crop(brain, brain)
    assert cropped.array.size < brain.array.size
    np.testing.assert_array_equal(prepared(t1, cropped).array, prepared(t1, brain).array)


def test_the_gallery_has_a_picture_of_every_step():
    steps = re.findall(
        r"^## (.*)", (ROOT / "docs/steps.md").read_text(encoding="utf-8"), re.MULTILINE
    )
    gallery = (ROOT / "docs/gallery.md").read_text(encoding="utf-8")
    assert len(steps) > 40
    for step in steps:
        assert f"(steps.md#{step})" in gallery
        assert (ROOT / f"docs/gallery/{step}.png").exists()
