#!/usr/bin/env python3
"""Times whole jobs, .nii.gz to .nii.gz, in volfilt, SimpleITK, SciPy + nibabel and niimath.

Each job is a 6 mm FWHM blur to float32. volfilt's time is its whole process, and a peer's leaves
out Python's start and its imports. The results are printed as Markdown tables.
"""

import argparse
import importlib.util
import itertools
import os
import random
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from array import array
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

DEFAULT_T1 = Path("/usr/share/mricron/templates/ch2.nii.gz")
FWHM = "6"
SERIES_SIZE = (96, 96, 60)
SERIES_SPACING = (2.0, 2.0, 3.0)
DISTINCT_FRAMES = 2  # Deflate looks back 32 KiB, so it cannot tell that frames repeat.
REPEAT_FOR_SECONDS = 5
MB = 1e6


@dataclass(frozen=True)
class Peer:
    title: str
    key: str
    packages: tuple[str, ...]


SIMPLEITK = Peer("SimpleITK", "simpleitk", ("SimpleITK",))
SCIPY = Peer("SciPy + nibabel", "scipy", ("scipy", "nibabel"))
NIIMATH = Peer("niimath", "niimath", ("niimath",))


@dataclass(frozen=True)
class Job:
    title: str
    inputs: tuple[Path, ...]
    mask: Path | None = None

    def blur_options(self) -> list[str]:
        return ["--fwhm", FWHM, *(["--mask", str(self.mask)] if self.mask else [])]


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    peak_bytes: int
    output_bytes: int


def nifti_header(frames: int) -> bytes:
    """For int16 on the grid of the series."""
    header = bytearray(352)
    struct.pack_into("<i", header, 0, 348)
    struct.pack_into("<8h", header, 40, 4 if frames > 1 else 3, *SERIES_SIZE, frames, 1, 1, 1)
    struct.pack_into("<2h", header, 70, 4, 16)  # datatype, bitpix
    struct.pack_into("<9f", header, 76, 1, *SERIES_SPACING, 2, 1, 1, 1, 352)  # pixdim, vox_offset
    struct.pack_into("<B", header, 123, 10)  # mm and seconds
    struct.pack_into("<h", header, 252, 1)  # qform_code
    header[344:348] = b"n+1\0"
    return bytes(header)


def write_series(path: Path, frames: list[bytes]) -> None:
    """One gzip member at zlib's default level. Equal frames are compressed once."""
    pieces = [nifti_header(len(frames)), *frames]
    deflate = zlib.compressobj(wbits=-15)
    packed = {p: deflate.compress(p) + deflate.flush(zlib.Z_FULL_FLUSH) for p in set(pieces)}
    crc = 0
    with path.open("wb") as file:
        file.write(b"\x1f\x8b\x08\0\0\0\0\0\0\x03")
        for piece in pieces:
            file.write(packed[piece])
            crc = zlib.crc32(piece, crc)
        file.write(deflate.flush() + struct.pack("<2I", crc, sum(map(len, pieces)) % 2**32))


def resampled_t1(volfilt: str, t1: Path, folder: Path) -> list[float]:
    """The nearest voxel of the T1 for each of the series' grid."""
    header = folder / "t1.mhd"
    copy = ["--type", "float32", "--device", "cpu", "--quiet", "gaussian", "--sigma", "0"]
    subprocess.run([volfilt, t1, "-o", header, *copy], check=True)
    fields = dict(line.split(" = ") for line in header.read_text().splitlines())
    size = [int(count) for count in fields["DimSize"].split()]
    voxels = array("f", header.with_suffix(".raw").read_bytes())
    xs, ys, zs = ([i * size[axis] // n for i in range(n)] for axis, n in enumerate(SERIES_SIZE))
    return [voxels[x + size[0] * (y + size[1] * z)] for z, y, x in itertools.product(zs, ys, xs)]


def make_series(volfilt: str, t1: Path, folder: Path, lengths: list[int]) -> list[Job]:
    """The T1 with a magnitude image's noise, and a mask of the head."""
    anatomy = resampled_t1(volfilt, t1, folder)
    gain = 2000 / max(anatomy)
    noise = random.Random(0)
    frames = [
        array("h", (round(abs(noise.gauss(gain * value, 20))) for value in anatomy)).tobytes()
        for _ in range(DISTINCT_FRAMES)
    ]
    mask = folder / "mask.nii.gz"
    write_series(mask, [array("h", (gain * value > 400 for value in anatomy)).tobytes()])

    jobs = []
    for length in lengths:
        path = folder / f"bold{length}.nii.gz"
        write_series(path, [frames[t % len(frames)] for t in range(length)])
        shape = "x".join(map(str, (*SERIES_SIZE, length)))
        jobs.append(Job(f"{shape} int16 in a mask", (path,), mask))
    return jobs


def make_batches(t1: Path, folder: Path, counts: list[int]) -> list[Job]:
    copies = [shutil.copyfile(t1, folder / f"t1_{i}.nii.gz") for i in range(max(counts))]
    return [Job(f"{n} T1 file{'s' * (n > 1)}", tuple(copies[:n])) for n in counts]


@dataclass(frozen=True)
class Timer:
    volfilt: str
    device: str
    folder: Path
    max_runs: int

    def median(self, job: Job, peer: Peer | None = None) -> Cost:
        print(f"{job.title}: {peer.title if peer else 'volfilt'}", file=sys.stderr)
        runs = [self.once(job, peer)]
        while len(runs) < self.max_runs and sum(r.seconds for r in runs) < REPEAT_FOR_SECONDS:
            runs.append(self.once(job, peer))
        middle = statistics.median_low(run.seconds for run in runs)
        return next(run for run in runs if run.seconds == middle)

    def command(self, job: Job, peer: Peer | None, outputs: str) -> list[str]:
        inputs = [str(path) for path in job.inputs]
        if peer:
            script = str(Path(__file__).with_name("file_peers.py"))
            return [sys.executable, script, peer.key, *inputs, "--folder", outputs]
        options = ["-o", outputs + "/{name}.nii.gz", "--device", self.device, "--quiet"]
        return [self.volfilt, *inputs, *options, "gaussian"]

    def once(self, job: Job, peer: Peer | None) -> Cost:
        with tempfile.TemporaryDirectory(dir=self.folder) as outputs:
            command = self.command(job, peer, outputs) + job.blur_options()
            start = time.perf_counter()
            with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
                _, status, usage = os.wait4(process.pid, 0)
                seconds = time.perf_counter() - start
                printed, _ = process.communicate()
            if status != 0:
                sys.exit(f"files.py: {peer.title if peer else 'volfilt'} failed on {job.title}")
            return Cost(
                float(printed) if peer else seconds,
                usage.ru_utime + usage.ru_stime,
                usage.ru_maxrss * 1024,
                sum(path.stat().st_size for path in Path(outputs).iterdir()),
            )


def installed_peers() -> list[Peer]:
    peers = []
    for peer in (SIMPLEITK, SCIPY, NIIMATH):
        if missing := [name for name in peer.packages if importlib.util.find_spec(name) is None]:
            print(f"{peer.title} is left out: pip install {' '.join(missing)}", file=sys.stderr)
        else:
            peers.append(peer)
    return peers


def print_table(titles: list[str], rows: list[list[str]]) -> None:
    print()
    for row in (titles, ["---"] * len(titles), *rows):
        print(f"| {' | '.join(row)} |")


def cost_row(job: Job, program: str, cost: Cost, ours: Cost) -> list[str]:
    return [
        job.title,
        program,
        f"{cost.seconds:.2f} s",
        f"{cost.seconds / ours.seconds:.1f}",
        f"{cost.cpu_seconds:.2f} s",
        f"{cost.peak_bytes / MB:.0f} MB",
        f"{cost.output_bytes / MB:.1f} MB",
    ]


def growth_row(small: Job, large: Job, costs: dict[Job, Cost]) -> list[str]:
    before, after = costs[small], costs[large]
    return [
        small.title,
        large.title,
        f"{after.seconds / before.seconds:.1f}",
        f"{before.peak_bytes / MB:.0f} to {after.peak_bytes / MB:.0f} MB",
    ]


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("t1", nargs="?", type=Path, default=DEFAULT_T1, help="a 3D .nii.gz")
    parser.add_argument("--volfilt", default="volfilt", metavar="PATH", help="the program")
    parser.add_argument("--device", default="cpu", help="as in volfilt (default: cpu)")
    parser.add_argument("--quick", action="store_true", help="smaller jobs, each run once")
    parser.add_argument("--no-peers", action="store_true", help="time volfilt alone")
    options = parser.parse_args()
    if not options.t1.is_file() or not options.t1.name.endswith(".nii.gz"):
        parser.error(f"{options.t1} is no .nii.gz file; name a T1, or install mricron-data")
    if shutil.which(options.volfilt) is None:
        parser.error(f"{options.volfilt} cannot be run; give --volfilt PATH")
    return options


def main() -> None:
    options = parse_options()
    files, frames = ([2, 4], [10, 20]) if options.quick else ([5, 50], [20, 200])
    peers = [] if options.no_peers else installed_peers()

    with tempfile.TemporaryDirectory(prefix="volfilt-files-") as name:
        folder = Path(name)
        one, few, many = make_batches(options.t1, folder, [1, *files])
        # A child's peak memory starts from its parent's, so this process must stay small.
        with ProcessPoolExecutor(1) as pool:
            short, long = pool.submit(
                make_series, options.volfilt, options.t1, folder, frames
            ).result()

        timer = Timer(options.volfilt, options.device, folder, 1 if options.quick else 5)
        ours = {job: timer.median(job) for job in (one, few, many, short, long)}
        rows = []
        for job in (one, many, long):
            rows.append(cost_row(job, "volfilt", ours[job], ours[job]))
            rows += [cost_row(job, p.title, timer.median(job, p), ours[job]) for p in peers]

    print(f"{len(os.sched_getaffinity(0))} cores, --device {options.device}, {options.t1.name}")
    print_table(
        ["Job", "Program", "Time", "Over volfilt's", "CPU time", "Peak memory", "Output"], rows
    )
    print_table(
        ["From", "To", "Time grows by", "Peak memory"],
        [growth_row(few, many, ours), growth_row(short, long, ours)],
    )


if __name__ == "__main__":
    main()
