"""The keywords that every filter takes."""

from collections.abc import Callable, Sequence
from typing import Any, TypedDict

from numpy.typing import ArrayLike

from . import _arguments, _engine


class DeviceOptions(TypedDict, total=False):
    """Those of `Options` that say where the work is done."""

    device: str | None
    threads: int | None
    gpu_memory: int | None


class Options(DeviceOptions, total=False):
    """The keywords that every filter takes. None means the default.

    Attributes:
        spacing: The distance between voxel centres, for all axes or for each. Sigmas and
            displacements are in its unit. The default, 1, puts them in voxels.
        axes: The one to three axes to filter along, in ascending order. Each index of the others is
            a volume of its own. The default is all.
        dtype: The result's type. To an integer it rounds to nearest and saturates. The default is
            float32, or float64 for float64 input; steps that make no new value keep the
            input's, and a mask is uint8.
        out: An array to hold the result, of the input's kind. It may be the input.
        orientation: The side of the patient that each axis runs towards, such as "LPS".
        device: "auto", "cpu", "cuda" or "cuda:N". The default is $VOLFILT_DEVICE, or "auto".
            An array on a GPU is always filtered there.
        threads: A cap on CPU threads.
        gpu_memory: A cap in bytes on the GPU memory that filters an array of the host's.
    """

    spacing: ArrayLike | None
    axes: int | Sequence[int] | None
    dtype: Any
    out: Any
    orientation: str | Sequence[str] | None


# For a keyword of SciPy's: ours that may stand for it, and how their values compare.
_OF_SCIPY = {
    "cval": {"fill": ""},
    "footprint": {"shape": ' with "ball" or "cross"'},
    "mode": {"boundary": ', where "nearest" is "clamp" and "constant" is "zero"'},
    "order": {"interpolation": ' with "nearest", "linear" or "cubic"'},
    "output": {"out": " for an array, or dtype= for a type"},
    "output_shape": {"shape": ""},
    "sampling": {"spacing": ""},
    "size": {"radius": ", which is size // 2", "shape": ""},
    "structure": {"connectivity": " with 6, 18 or 26", "shape": ' with "ball" or "cross"'},
    "weights": {"kernel": ""},
}


def check_keywords(
    options: DeviceOptions, known: Any = Options, others: Callable[[], set[str]] = set
) -> None:
    """`others` gives the keywords that the steps take."""
    for name in options:
        if name in known.__optional_keys__:
            continue
        taken = others() | known.__optional_keys__
        ours = [f"use {key}={how}" for key, how in _OF_SCIPY.get(name, {}).items() if key in taken]
        remedies = [*ours[:1], "volfilt.ndimage takes SciPy's arguments"] * (name in _OF_SCIPY)
        raise TypeError("; ".join([f"unexpected keyword argument {name!r}", *remedies]))


def host_settings(options: DeviceOptions) -> tuple[str | None, int, int]:
    """The arguments of `Job.run`."""
    device = options.get("device")
    return (
        None if device is None else _arguments.word(device, "device"),
        _arguments.count(options.get("threads") or 0, "threads"),
        _arguments.count(options.get("gpu_memory") or 0, "gpu_memory", 2**63),
    )


def check_for_gpu(options: DeviceOptions, gpu: int | None) -> None:
    device = options.get("device")
    if device not in (None, "auto", "cuda", f"cuda:{gpu}"):
        raise ValueError(f"the array is on cuda:{gpu}; move it to filter it on {device!r}")
    if options.get("gpu_memory"):
        raise ValueError("gpu_memory caps only the filtering of an array on the host")


def result_type(source: str, draft: _engine.Draft, wanted: Any) -> str:
    if wanted is not None:
        dtype = _arguments.voxel_type(wanted, "dtype")
        if dtype == "bool" and not draft.is_mask:
            raise TypeError(
                "only a mask can be bool: a threshold, or a filter of bool that selects values"
            )
        return dtype
    if not draft.keeps_type:
        return draft.dtype
    # A blur of no width gives the type that any other would.
    return "float32" if draft.has_idle_step and source != "float64" else source
