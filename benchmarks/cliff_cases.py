"""What cliffs.py times: each step, and the same work in SciPy's terms, which CuPy shares."""

import dataclasses
from collections.abc import Callable
from typing import Any

import numpy as np

import volfilt


@dataclasses.dataclass
class Job:
    """An array, and the two modules that a peer uses on it."""

    array: Any
    axes: tuple[int, ...]
    radius: int
    xp: Any
    ndimage: Any

    def __post_init__(self) -> None:
        volume = [self.array.shape[axis] for axis in self.axes]
        self.mask = (self.xp.random.random(volume) < 0.7).astype("uint8")
        grid = np.ogrid[(slice(-self.radius, self.radius + 1),) * len(self.axes)]
        ball = sum(offset**2 for offset in grid) <= (self.radius + 0.5) ** 2
        self.ball = self.spread(self.xp.asarray(ball))
        self.kernel = np.random.default_rng(1).random((3,) * len(self.axes), np.float32)
        steps = np.ogrid[(slice(-1, 2),) * self.array.ndim]
        weights = self.per_axis(1, 2)
        self.cross = self.xp.asarray(
            sum(w * s**2 for w, s in zip(weights, steps, strict=True)) <= 1
        )

    def per_axis(self, value: float, otherwise: float) -> tuple[float, ...]:
        return tuple(value if axis in self.axes else otherwise for axis in range(self.array.ndim))

    def spread(self, volume: Any) -> Any:
        """With an axis of one voxel for each that is not filtered."""
        return volume[tuple(slice(None) if flag else None for flag in self.per_axis(1, 0))]

    @property
    def real(self) -> Any:
        return self.array.astype(np.promote_types(self.array.dtype, "float32"), copy=False)

    @property
    def known(self) -> Any:
        """SciPy has no float16."""
        return self.real if self.array.dtype == "float16" else self.array

    @property
    def window(self) -> dict[str, Any]:
        return {"size": self.per_axis(2 * self.radius + 1, 1), "mode": "nearest"}

    def blurred(self, array: Any) -> Any:
        return self.ndimage.gaussian_filter(
            array, self.per_axis(self.radius / 4, 0), mode="nearest"
        )

    def frames(self) -> Any:
        """For a peer that has no batches."""
        others = [axis for axis in range(self.array.ndim) if axis not in self.axes]
        first = self.xp.moveaxis(self.array, others, range(len(others)))
        return first.reshape(-1, *self.mask.shape)

    def run(self, function: Callable[..., Any], *arguments: Any, **keywords: Any) -> Any:
        return function(self.array, *arguments, axes=self.axes, **keywords)

    def blur(self, **keywords: Any) -> Any:
        return self.run(volfilt.gaussian, self.radius / 4, method="sampled", **keywords)


@dataclasses.dataclass
class Step:
    ours: Callable[[Job], object]
    peer: Callable[[Job], object] | None = None
    power: int = 0  # Its work grows as the window's side to this power. With 0 it has no radius.
    takes_masks: bool = False


def masked_peer(job: Job) -> Any:
    mask = job.spread(job.mask)
    return job.blurred(job.real * mask) / job.blurred(mask.astype("float32")) * mask


def gradient_peer(job: Job) -> Any:
    return job.xp.sqrt(sum(job.xp.gradient(job.real, axis=axis) ** 2 for axis in job.axes))


def laplacian_peer(job: Job) -> Any:
    weights = job.xp.asarray([1.0, -2.0, 1.0])
    return sum(job.ndimage.correlate1d(job.real, weights, axis) for axis in job.axes)


def normalize_peer(job: Job) -> Any:
    over = {"axis": job.axes, "keepdims": True}
    return (job.real - job.real.mean(**over)) / job.real.std(**over)


def distance_peer(job: Job) -> Any:
    """CuPy's takes no line, but a slice of one row."""
    atleast_2d = job.xp.atleast_2d
    return [job.ndimage.distance_transform_edt(atleast_2d(frame == 0)) for frame in job.frames()]


def components_peer(job: Job) -> Any:
    return job.ndimage.label(job.known, job.cross)[0]


def largest_peer(job: Job) -> Any:
    """It stops at the sizes."""
    return job.xp.bincount(components_peer(job).ravel())


def doubled(job: Job) -> list[int]:
    return [2 * job.array.shape[axis] for axis in job.axes]


# fmt: off
STEPS = {
    "gaussian": Step(lambda j: j.blur(dtype=j.array.dtype), lambda j: j.blurred(j.known), 1),
    "gaussian in a mask": Step(lambda j: j.blur(mask=j.mask), masked_peer, 1),
    "mean": Step(lambda j: j.run(volfilt.mean, j.radius),
                 lambda j: j.ndimage.uniform_filter(j.real, **j.window), 1),
    "dilate": Step(lambda j: j.run(volfilt.dilate, j.radius),
                   lambda j: j.ndimage.maximum_filter(j.known, **j.window), 1),
    "dilate by a ball": Step(lambda j: j.run(volfilt.dilate, j.radius, shape="ball"),
                             lambda j: j.ndimage.maximum_filter(j.known, footprint=j.ball), 2),
    "close": Step(lambda j: j.run(volfilt.close, j.radius),
                  lambda j: j.ndimage.grey_closing(j.known, **j.window), 1),
    "median": Step(lambda j: j.run(volfilt.median, j.radius),
                   lambda j: j.ndimage.median_filter(j.known, **j.window), 3),
    "rank in a ball": Step(lambda j: j.run(volfilt.rank, 25, j.radius, shape="ball"),
                           lambda j: j.ndimage.percentile_filter(j.known, 25, footprint=j.ball), 3),
    "bilateral": Step(lambda j: j.run(volfilt.bilateral, (j.radius - 0.1) / 2.5, range_sigma=50),
                      None, 3),
    "bilateral, range 30": Step(
        lambda j: j.run(volfilt.bilateral, (j.radius - 0.1) / 2.5, range_sigma=30), None, 3),
    "convolve": Step(lambda j: j.run(volfilt.convolve, j.kernel),
                     lambda j: j.ndimage.convolve(j.real, j.spread(j.xp.asarray(j.kernel)))),
    "gradient-magnitude": Step(lambda j: j.run(volfilt.gradient_magnitude), gradient_peer),
    "laplacian": Step(lambda j: j.run(volfilt.laplacian), laplacian_peer),
    "unsharp": Step(lambda j: j.run(volfilt.unsharp, j.radius / 4),
                    lambda j: 1.5 * j.real - 0.5 * j.blurred(j.real)),
    "diffusion": Step(lambda j: j.run(volfilt.diffusion, 1)),
    "nlmeans": Step(lambda j: j.run(volfilt.nlmeans)),
    "n4": Step(lambda j: j.run(volfilt.n4, iterations=(4,))),
    "vesselness": Step(lambda j: j.run(volfilt.vesselness, 1)),
    "deconvolve": Step(lambda j: j.run(volfilt.deconvolve, j.kernel, 2)),
    "resample": Step(lambda j: j.run(volfilt.resample, shape=doubled(j)),
                     lambda j: j.ndimage.zoom(j.real, j.per_axis(2, 1), order=1)),
    "pad": Step(lambda j: j.run(volfilt.pad, 2),
                lambda j: j.xp.pad(j.array, [(n, n) for n in j.per_axis(2, 0)])),
    "threshold": Step(lambda j: j.run(volfilt.threshold, 20, 50),
                      lambda j: (j.array >= 20) & (j.array <= 50)),
    "clip": Step(lambda j: j.run(volfilt.clip, percentiles=(1, 99)),
                 lambda j: j.real.clip(*j.xp.percentile(j.real, (1, 99), j.axes, keepdims=True))),
    "normalize": Step(lambda j: j.run(volfilt.normalize), normalize_peer),
    "distance": Step(lambda j: j.run(volfilt.distance), distance_peer, takes_masks=True),
    "margin": Step(lambda j: j.run(volfilt.margin, 2), distance_peer, takes_masks=True),
    "components": Step(lambda j: j.run(volfilt.components), components_peer, takes_masks=True),
    "keep-largest": Step(lambda j: j.run(volfilt.keep_largest), largest_peer, takes_masks=True),
    "fill-holes": Step(lambda j: j.run(volfilt.fill_holes),
                       lambda j: j.ndimage.binary_fill_holes(j.known, j.cross), takes_masks=True),
}
# fmt: on
