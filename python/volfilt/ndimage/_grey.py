"""The morphology of grey values."""

from typing import Any

import numpy as np

from ._arrays import Output, array_of, dtype_name, is_array, require_arithmetic
from ._dispatch import drop_in, valid
from ._selecting import Window


def _arithmetic_output(array: Any, output: Any) -> Output:
    """For a sum or a difference with values of the input's type, which NumPy stores in place."""
    result = Output(output, array)
    require_arithmetic(array, dtype_name(array.dtype), result.dtype)
    both = np.result_type(dtype_name(array.dtype), result.dtype)
    valid(np.can_cast(both, result.dtype, "same_kind"))
    return result


def _difference(first: Any, second: Any, output: Output) -> Any:
    are_masks = dtype_name(first.dtype) == dtype_name(second.dtype) == "bool"
    return output.holding(first ^ second if are_masks else first - second)


@drop_in()
def grey_erosion(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    return window.erode(array, output)


@drop_in()
def grey_dilation(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    return window.dilate(array, output)


@drop_in()
def grey_opening(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    return window.dilate(window.erode(array), output)


@drop_in()
def grey_closing(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    return window.erode(window.dilate(array), output)


@drop_in()
def morphological_gradient(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    result = _arithmetic_output(array, output if is_array(output) else None)
    valid(result.dtype != "bool")
    return _difference(window.dilate(array), window.erode(array, result.dtype), result)


@drop_in()
def morphological_laplace(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    result = _arithmetic_output(array, output if is_array(output) else None)
    valid(result.dtype != "bool")
    total = window.erode(array, result.dtype)
    total += window.dilate(array)
    total -= array
    total -= array
    return result.holding(total)


@drop_in()
def white_tophat(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    result = _arithmetic_output(array, output)
    return _difference(array, window.dilate(window.erode(array), result.dtype), result)


@drop_in()
def black_tophat(
    input: Any, size: Any = None, footprint: Any = None, structure: Any = None, output: Any = None,
    mode: Any = "reflect", cval: float = 0.0, origin: Any = 0, *, axes: Any = None,
) -> Any:  # fmt: skip
    array, window = array_of(input), Window(size, footprint, structure, mode, cval, origin, axes)
    result = _arithmetic_output(array, output)
    return _difference(window.erode(window.dilate(array), result.dtype), array, result)
