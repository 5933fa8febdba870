"""Fast filters for 3D volumes, on an NVIDIA GPU or on the CPU.

    smooth = volfilt.gaussian(volume, sigma=2, spacing=(2.5, 0.7, 0.7))

Each function takes a NumPy, CuPy, PyTorch or Dask array, or an image of nibabel, SimpleITK or itk
or from `read`, and returns one of the same kind. A sigma, a radius or a spacing is one number, or
one for each axis in the array's order. A length may name its unit, as in "5mm" or "2vox", where mm
is the unit of `spacing`. All functions take the keywords of `Options`. SciPy's own functions are in
`volfilt.ndimage`.

A `boundary` says what lies beyond the faces of `a b c d`:

    clamp    a a | a b c d | d d    SciPy's "nearest"
    zero     0 0 | a b c d | 0 0    SciPy's "constant"
    wrap     c d | a b c d | a b
    reflect  b a | a b c d | d c
    mirror   c b | a b c d | c b
"""

from . import _engine, _filters, steps
from ._argmax import resample_argmax
from ._engine import DeviceError
from ._files import read, write
from ._filters import *  # noqa: F403
from ._options import Options
from ._pictures import Image
from ._run import run
from ._stats import stats
from ._warnings import FilterWarning

__version__ = _engine.VERSION
__all__ = ["DeviceError", "FilterWarning", "Options", "devices", "release_memory", "run", "steps"]
__all__ += ["Image", "read", "resample_argmax", "stats", "write"]
__all__ += _filters.__all__


def devices() -> dict[str, str]:
    """The devices that can be used and what they are, such as `{"cpu": "16 threads, AVX2"}`."""
    return _engine.devices()


def release_memory() -> None:
    """Gives back the idle host and GPU memory that is kept to speed up later calls."""
    _engine.release_memory()
