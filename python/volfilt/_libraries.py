"""What differs between NumPy, CuPy and PyTorch. The last two are never imported here."""

import functools
import math
import numbers
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext, suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _engine

T = TypeVar("T")

_NO_SCOPE = nullcontext()
_PROTOCOLS = ("__array__", "__array_interface__", "__array_struct__")


class Library(ABC):
    """An array library, on one device."""

    gpu: int | None = None

    @abstractmethod
    def owns(self, array: object) -> bool: ...

    @abstractmethod
    def adopt(self, array: Any) -> Any:
        """The array itself if `export` takes it, or else a copy that it takes."""

    @abstractmethod
    def _export(self, array: Any) -> _engine.Array: ...

    @abstractmethod
    def _empty(self, shape: Sequence[int], dtype: str) -> Any: ...

    def _transposed(self, array: Any, axes: Sequence[int]) -> Any:
        return array.transpose(axes)

    def scope(self) -> Any:
        """A context in which the device is the current one."""
        return _NO_SCOPE

    def stream(self) -> int | None:
        """The stream that would get the library's next work. The host has none."""
        return None

    def is_capturing(self) -> bool:
        """Whether that stream is being captured in a graph, and so cannot be waited for."""
        return False

    def will_overwrite(self, array: Any) -> None:
        """Tells the library of a write that it cannot see."""
        return None

    def export(self, array: Any, name: str) -> _engine.Array:
        try:
            return self._export(array)
        except (TypeError, BufferError):
            raise TypeError(
                f"{name} must hold bool, integers or real numbers of up to 64 bits, "
                f"not {array.dtype}"
            ) from None

    def empty(self, shape: Sequence[int], dtype: str, order: Sequence[int]) -> Any:
        """A packed array whose axes lie in `order`, innermost first."""
        outermost_first = order[::-1]
        if outermost_first == tuple(range(len(order))):
            return self._empty(shape, dtype)
        array = self._empty([shape[axis] for axis in outermost_first], dtype)
        return self._transposed(array, [outermost_first.index(axis) for axis in sorted(order)])

    def widened(self, array: Any) -> Any:
        """The array, or a float32 copy of one that holds real numbers of 16 bits."""
        if not str(array.dtype).endswith("float16"):
            return array
        return array.float() if hasattr(array, "float") else array.astype("float32")

    def as_numbers(self, array: Any) -> Any:
        """The array, or a copy of a bool one in which true is 1. The engine reads its bytes."""
        return array


def _check_kind(given: Any) -> None:
    """Refuses an image that NumPy would read voxel by voxel, as one long row."""
    while isinstance(given, (list, tuple)) and given:
        given = given[0]
    if is_from("SimpleITK", "Image", given):
        raise TypeError(
            "expected an array, not a SimpleITK image; make the input an image too, or pass "
            "GetArrayViewFromImage(image)"
        )
    if isinstance(given, (Sequence, Mapping)) or any(hasattr(given, name) for name in _PROTOCOLS):
        return
    with suppress(TypeError):
        memoryview(given)
        return
    indexed = hasattr(given, "__len__") and hasattr(given, "__getitem__")
    if indexed and isinstance(next(iter(given), None), numbers.Number):
        raise TypeError(f"expected an array, not {type(given).__name__}, which has no shape")


class NumPy(Library):
    def __init__(self, *, pooled: bool = True) -> None:
        self._pooled = pooled

    def owns(self, array: object) -> bool:
        return isinstance(array, np.ndarray)

    def adopt(self, array: Any) -> Any:
        if type(array) is not np.ndarray:
            if np.ma.isMaskedArray(array):
                raise TypeError("a masked array's mask would be ignored; fill it, or use mask=")
            _check_kind(array)
            given, array = array, np.asanyarray(array)
            if array.ndim == 0 and array.dtype.kind in "OSU":
                raise TypeError(f"expected an array, not {type(given).__name__}")
        if array.dtype.isnative and array.flags.aligned:
            return array
        return array.astype(array.dtype.newbyteorder("="))

    def as_numbers(self, array: Any) -> Any:
        # NumPy takes any byte but 0 for true, and Pillow's masks hold 255.
        if array.dtype.kind == "b" and array.view(np.uint8).max(initial=0) > 1:
            return array.view(np.uint8) != 0
        return array

    def _export(self, array: Any) -> _engine.Array:
        return _engine.Array(array)

    def _empty(self, shape: Sequence[int], dtype: str) -> Any:
        if dtype == "bfloat16":
            raise TypeError("a NumPy array cannot be given as bfloat16; use a PyTorch tensor")
        if not self._pooled:
            return np.empty(shape, dtype)
        # Memory from the engine's pool needs no page faults, and a GPU can write straight into it.
        memory = _engine.pooled_bytes(math.prod(shape) * np.dtype(dtype).itemsize)
        return memory.view(dtype).reshape(shape)


class CuPy(Library):
    def __init__(self, device: Any) -> None:
        self._cupy = sys.modules["cupy"]
        self._device = device
        self.gpu = device.id

    def owns(self, array: object) -> bool:
        return isinstance(array, self._cupy.ndarray) and array.device.id == self.gpu

    def adopt(self, array: Any) -> Any:
        if not self.owns(array):
            array = self._cupy.asarray(on_host(array))
        # CuPy 14 exports a negative stride as a huge positive one.
        return array.copy("K") if min(array.strides, default=0) < 0 else array

    def _export(self, array: Any) -> _engine.Array:
        # The work goes on CuPy's own stream, so there is nothing to wait for.
        return _engine.Array(array.__dlpack__(stream=-1))

    def _empty(self, shape: Sequence[int], dtype: str) -> Any:
        return self._cupy.empty(shape, dtype)

    def scope(self) -> Any:
        return self._device

    def stream(self) -> int:
        return int(self._cupy.cuda.get_current_stream().ptr)

    def is_capturing(self) -> bool:
        return bool(self._cupy.cuda.get_current_stream().is_capturing())


class Torch(Library):
    def __init__(self, device: Any) -> None:
        self._torch = sys.modules["torch"]
        self._to_dlpack = self._torch.utils.dlpack.to_dlpack
        self._device = device
        if device.type == "cuda":
            self.gpu = device.index
        elif device.type != "cpu":
            raise TypeError(f"a tensor must be on the CPU or on a CUDA device, not on {device}")

    def owns(self, array: object) -> bool:
        return isinstance(array, self._torch.Tensor) and array.device == self._device

    def adopt(self, array: Any) -> Any:
        if not self.owns(array):
            return self._torch.as_tensor(on_host(array).copy(), device=self._device)
        if array.layout != self._torch.strided:
            raise TypeError(f"a tensor must be dense, not {array.layout}")
        if array.requires_grad and self._torch.is_grad_enabled():
            raise ValueError("gradients do not pass through these filters; use tensor.detach()")
        # DLPack does not carry a negation that PyTorch has put off.
        return array.resolve_neg() if array.is_neg() else array

    def _export(self, array: Any) -> _engine.Array:
        return _engine.Array(self._to_dlpack(array))

    def _empty(self, shape: Sequence[int], dtype: str) -> Any:
        if self.gpu is None:
            # NumPy has no bfloat16.
            memory = NUMPY._empty(shape, dtype.replace("bfloat16", "int16"))
            return self._torch.from_numpy(memory).view(getattr(self._torch, dtype))
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def _transposed(self, array: Any, axes: Sequence[int]) -> Any:
        return array.permute(axes)

    def scope(self) -> Any:
        if self.gpu is None or self.gpu == self._torch._C._cuda_getDevice():
            return super().scope()
        return self._torch.cuda.device(self.gpu)

    def stream(self) -> int | None:
        # Here and in `scope`, the public functions would add a fifth to the cost of a call.
        return None if self.gpu is None else int(self._torch._C._cuda_getCurrentRawStream(self.gpu))

    def is_capturing(self) -> bool:
        return bool(self._torch.cuda.is_current_stream_capturing())

    def will_overwrite(self, array: Any) -> None:
        # A backward pass that saved the old values must fail, and not use the new ones.
        self._torch.autograd.graph.increment_version(array)


NUMPY = NumPy()


def is_from(module: str, name: str, array: object) -> bool:
    """Whether it is a `module.name`. If nobody has imported that module, it cannot be."""
    return isinstance(array, getattr(sys.modules.get(module), name, ()))


def is_writable(array: object) -> bool:
    """Only NumPy has read-only arrays. The engine does not heed DLPack's flag for them."""
    return getattr(getattr(array, "flags", None), "writeable", True)


_torch_on = functools.cache(Torch)


def library_of(array: Any) -> Library:
    if is_from("torch", "Tensor", array):
        return _torch_on(array.device)
    if is_from("cupy", "ndarray", array):
        return CuPy(array.device)
    return NUMPY


def with_room(work: Callable[..., T], *arguments: Any) -> T:
    """Tries once more if memory runs out while CuPy or PyTorch keeps some idle."""
    try:
        return work(*arguments)
    except MemoryError:
        if not _free_caches():
            raise
    return work(*arguments)


def _free_caches() -> bool:
    """Returns whether there are any."""
    freed = False
    if (torch := sys.modules.get("torch")) and torch.cuda.is_initialized():
        freed = True
        torch.cuda.empty_cache()
    if cupy := sys.modules.get("cupy"):
        with suppress(RuntimeError):  # It finds no GPU.
            cupy.get_default_memory_pool().free_all_blocks()
            freed = True
    return freed


def on_host(array: Any) -> NDArray[Any]:
    if is_from("cupy", "ndarray", array):
        array = array.get()
    elif is_from("torch", "Tensor", array):
        array = (array.float() if str(array.dtype) == "torch.bfloat16" else array).numpy(force=True)
    return np.asarray(NUMPY.adopt(array))
