#!/usr/bin/env python3
"""Times the jobs of examples/jobs beside their peers, and compares the results.

    benchmarks/jobs.py {cpu,gpu,auto} CT TEMPLATES [--only JOB]

TEMPLATES is MRIcron's folder, with ch2.nii.gz, ch2bet.nii.gz and aal.nii.gz. On the CPU a job goes
from files to files, and on a GPU from arrays on the device to arrays there. `auto` times the first
and a later run of a new process from files to files, with each choice of device and no peer.
"""

import argparse
import contextlib
import importlib
import io
import multiprocessing
import os
import sys
import tempfile
import timeit
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import job_peers
import numpy as np

import volfilt

sys.path.append(str(Path(__file__).parent.parent / "examples/jobs"))
JOBS = ("ct_for_a_network", "after_the_network", "t1_preparation", "radiomics_images")

# How far a peer's result may lie from ours: the root mean square over the range of ours, and for
# labels the share of voxels. ANTs' denoising and ITK's Laplacian are other filters.
ROUNDING = 1e-5
ALLOWED = {"t1_preparation": 0.02, "log": 0.01, "after_the_network": 1e-4}


def make_inputs(ct_path: str, templates: Path) -> dict[str, Any]:
    """A noisy CT of a clinical size, a noisy and biased T1, and scores of its atlas."""
    rng = np.random.default_rng(1)
    body = volfilt.resample(
        volfilt.reorient(volfilt.read(ct_path), "LPS"), shape=(468, 388, 224)
    ).array
    noisy = (body + 15 * rng.standard_normal(body.shape[::-1], np.float32).T).astype(np.int16)
    padded = np.pad(noisy, [(22, 22), (62, 62), (0, 0)], constant_values=-1024)
    ct = volfilt.Image(np.asfortranarray(padded), np.diag([-0.78125, -0.78125, 1.25, 1]))

    scan, brain, atlas = (volfilt.read(templates / f"{n}.nii.gz") for n in ("ch2", "ch2bet", "aal"))
    x, y, z = np.meshgrid(
        *(np.linspace(-1, 1, n) for n in scan.array.shape), indexing="ij", sparse=True
    )
    noise = 5 * rng.standard_normal((2, *scan.array.shape))
    t1 = np.hypot(scan.array * np.exp(0.2 * x - 0.25 * y * y + 0.15 * x * z) + noise[0], noise[1])

    regions = volfilt.resample(atlas, new_spacing=2, interpolation="label").array.T
    scores = rng.standard_normal((regions.max() + 1, *regions.shape), np.float32)
    for label, own in enumerate(scores):
        own += 20 * volfilt.gaussian(regions == label, 1) - 10
    noisy_t1 = volfilt.Image(t1.astype(np.int16, order="F"), scan.affine)
    return {
        "ct": ct,
        "t1": noisy_t1,
        "seen": volfilt.resample(noisy_t1, shape=regions.shape[::-1]),
        "brain": volfilt.threshold(brain, 1),
        "scores": scores.astype(np.float16),
    }


def check(job: str, pairs: Iterator[tuple[str, Any, Any]]) -> str:
    worst = 0.0
    for name, ours, theirs in pairs:
        if job == "after_the_network":
            apart = float((ours != theirs).mean())
        else:
            apart = float(((ours - theirs) ** 2).mean() ** 0.5 / (ours.max() - ours.min()))
        if not apart <= ALLOWED.get(job, ALLOWED["log"] if name.startswith("log") else ROUNDING):
            sys.exit(f"{job}: {name} differs from the peer's by {apart:.2g}")
        worst = max(worst, apart)
    return f"they differ by {worst:.1g}"


def check_tables(ours: Any, theirs: Any) -> None:
    """Each row is a label, its volume and its mean."""
    np.testing.assert_allclose(ours, theirs, rtol=1e-3, err_msg="the labels' statistics differ")


def voxels_of(ours: Path, theirs: Path) -> tuple[str, Any, Any]:
    first, second = volfilt.read(ours), volfilt.read(theirs)
    np.testing.assert_allclose(first.affine, second.affine, atol=1e-3, err_msg=ours.name)
    return ours.name, first.array, second.array


def timed(
    job: Callable[..., None], inputs: list[str], output: Path, runs: int
) -> tuple[float, Any]:
    """The least seconds, and the rows that it printed."""

    def remove_output() -> None:
        """Replacing a file waits for the disk."""
        for file in output.iterdir() if output.is_dir() else [output]:
            file.unlink(missing_ok=True)

    with contextlib.redirect_stdout(io.StringIO()) as printed:
        call = partial(job, *inputs, str(output))
        seconds = min(timeit.repeat(call, remove_output, number=1, repeat=runs))
    lines = dict.fromkeys(printed.getvalue().splitlines())
    return seconds, [[float(cell) for cell in line.split(",")] for line in lines]


def write_inputs(inputs: dict[str, Any], folder: Path, jobs: list[str]) -> dict[str, list[str]]:
    """Returns the files that each job reads."""
    np.save(folder / "scores.npy", inputs.pop("scores"))
    for name, image in inputs.items():
        volfilt.write(image, folder / f"{name}.nii.gz", compression="small")
    names = "ct.nii.gz", "scores.npy seen.nii.gz t1.nii.gz", "t1.nii.gz brain.nii.gz", "ct.nii.gz"
    return {job: [str(folder / it) for it in names[JOBS.index(job)].split()] for job in jobs}


def output_of(job: str, who: str, folder: Path) -> Path:
    return folder / f"{who}_{job}{'' if job == 'radiomics_images' else '.nii.gz'}"


def first_and_later(job: str, given: list[str], output: Path) -> str:
    call = importlib.import_module(job).main
    return ", then ".join(f"{timed(call, given, output, runs)[0]:.2f}" for runs in (1, 3))


def on_each_device(jobs: dict[str, list[str]], folder: Path) -> None:
    for job, given in jobs.items():
        line = f"{job:<20}"
        for device in ("cpu", "cuda", "auto"):
            os.environ["VOLFILT_DEVICE"] = device
            with multiprocessing.get_context("spawn").Pool(1) as process:
                seconds = process.apply(
                    first_and_later, (job, given, output_of(job, device, folder))
                )
            line += f"{device} {seconds} s; "
        print(line, flush=True)


def from_files(jobs: dict[str, list[str]], folder: Path) -> None:
    peers = job_peers.FromFiles(list(jobs))
    for job, given in jobs.items():
        ours, theirs = (output_of(job, who, folder) for who in ("ours", "theirs"))
        own, our_table = timed(importlib.import_module(job).main, given, ours, 3)
        peer, their_table = timed(getattr(peers, job), given, theirs, 1)
        check_tables(our_table, their_table)
        files = (
            [(ours, theirs)]
            if ours.is_file()
            else [(it, theirs / it.name) for it in ours.iterdir()]
        )
        agreement = check(job, (voxels_of(*pair) for pair in files))
        lead = f"the peer takes {peer:.1f} s, {peer / own:.0f} times"
        print(f"{job:<20}{own:7.2f} s; {lead}; {agreement}", flush=True)


def on_gpu(inputs: dict[str, Any], jobs: list[str]) -> None:
    from python_calls import gpu_microseconds, median_of

    peers = job_peers.OnGpu()
    scores = peers.cupy.asarray(inputs.pop("scores"))
    ct, t1, seen, brain = (
        volfilt.Image(peers.cupy.asarray(it.array.T).T, it.affine) for it in inputs.values()
    )
    spacing = np.linalg.norm(ct.affine[:3, :3], axis=0)[::-1]
    for_network, after, for_t1, radiomics = map(importlib.import_module, JOBS)
    calls: dict[str, tuple[Callable[[], Any], Callable[[], Any] | None]] = {
        JOBS[0]: (
            lambda: {"ct": for_network.prepared(ct)},
            lambda: {"ct": peers.ct_for_a_network(ct.array.T, spacing)},
        ),
        JOBS[1]: (
            lambda: {"labels": after.measured(scores, seen, t1)[0]},
            lambda: {"labels": peers.after_the_network(scores, t1.array.T)[0]},
        ),
        JOBS[2]: (lambda: for_t1.prepared(t1, brain), None),
        JOBS[3]: (
            lambda: dict(radiomics.filtered(ct)),
            lambda: dict(peers.radiomics_images(ct.array.T, spacing)),
        ),
    }
    for job in jobs:
        ours, theirs = calls[job]
        own = median_of(partial(gpu_microseconds, ours, 1), 11, warm_up=2) / 1e3
        line = f"{job:<20}{own:7.2f} ms"
        if theirs:
            peer = median_of(partial(gpu_microseconds, theirs, 1), 3, warm_up=1) / 1e3
            expected = theirs()
            agreement = check(
                job, ((name, it.array.T, expected[name]) for name, it in ours().items())
            )
            line += f"; the peer takes {peer:.1f} ms, {peer / own:.1f} times; {agreement}"
        print(line, flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=["cpu", "gpu", "auto"])
    parser.add_argument("ct")
    parser.add_argument("templates", type=Path)
    parser.add_argument("--only", choices=JOBS, action="append")
    given = parser.parse_args()
    os.environ["VOLFILT_DEVICE"] = "cpu"
    inputs, jobs = make_inputs(given.ct, given.templates), given.only or list(JOBS)
    if given.device == "gpu":
        os.environ["VOLFILT_DEVICE"] = "cuda:0"
        on_gpu(inputs, jobs)
    else:
        with tempfile.TemporaryDirectory() as folder:
            time = from_files if given.device == "cpu" else on_each_device
            time(write_inputs(inputs, Path(folder), jobs), Path(folder))
    print(volfilt.devices())  # Last, as it would start the driver for the processes that are timed.


if __name__ == "__main__":
    main()
