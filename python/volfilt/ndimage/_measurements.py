"""The figures of each label."""

import operator
from typing import Any

import numpy as np

from .. import _stats
from .._engine import ndimage as kernels
from ._arrays import array_of, dtype_name, require_arithmetic
from ._dispatch import FEW, FEW_IF_QUICK, drop_in, require, valid
from ._regions import Regions, Table


def _labelled_voxels(input: Any, labels: Any = None, index: Any = None) -> float:
    """Without labels, SciPy's function is one of NumPy's reductions."""
    return 0 if labels is None else float(input.size)


def _sums(input: Any, labels: Any, index: Any) -> Any:
    regions = Regions(input, labels, index)
    sums = regions.totals(kernels.Of.SUMS, 2)[regions.rows, 1]
    if not regions.is_single:
        return regions.result(sums)
    require("float" in regions.dtype or abs(sums) < 2**53, "float64 does not hold the sum")
    return regions.result(sums.astype(np.zeros(0, regions.dtype).sum().dtype))


@drop_in(FEW_IF_QUICK, _labelled_voxels)
def sum_labels(input: Any, labels: Any = None, index: Any = None) -> Any:
    return _sums(input, labels, index)


@drop_in(FEW_IF_QUICK, _labelled_voxels)
def sum(input: Any, labels: Any = None, index: Any = None) -> Any:
    return _sums(input, labels, index)


@drop_in(FEW_IF_QUICK, _labelled_voxels)
def mean(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    table = regions.totals(kernels.Of.SUMS, 2)[regions.rows]
    return regions.result(table[..., 1] / table[..., 0])


def _variances(regions: Regions) -> Any:
    counts, sums = regions.totals(kernels.Of.SUMS, 2).T
    squares = regions.totals(kernels.Of.SQUARES, 1, sums / np.maximum(counts, 1))
    return squares[regions.rows, 0] / counts[regions.rows]


@drop_in(FEW_IF_QUICK)
def variance(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return regions.result(_variances(regions))


@drop_in(FEW_IF_QUICK)
def standard_deviation(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return regions.result(np.sqrt(_variances(regions)))


def _values_of(regions: Regions, ends: Table, end: int) -> Any:
    """SciPy gives 0 for a label that is absent, unless it is the only one."""
    wanted = ends[regions.rows]
    is_there = wanted[..., 0] <= wanted[..., 1]
    valid(not regions.is_single or is_there)
    return regions.result(np.where(is_there, wanted[..., end], 0).astype(regions.dtype))


def _places_of(regions: Regions, ends: Table) -> list[Any]:
    """Those of the minima, and those of the maxima."""
    found = regions.totals(kernels.Of.PLACES, 2, ends)[regions.rows].reshape(-1, 2)
    valid(not regions.is_single or np.isfinite(found).all())
    places = np.where(np.isfinite(found), abs(found), 0).astype(np.int64)
    both = [list(zip(*np.unravel_index(each, regions.shape), strict=True)) for each in places.T]
    return [each[0] for each in both] if regions.is_single else both


@drop_in(FEW_IF_QUICK, _labelled_voxels)
def minimum(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return _values_of(regions, regions.extremes(), 0)


@drop_in(FEW_IF_QUICK, _labelled_voxels)
def maximum(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return _values_of(regions, regions.extremes(), 1)


@drop_in(FEW_IF_QUICK)
def minimum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return _places_of(regions, regions.extremes())[0]


@drop_in(FEW_IF_QUICK)
def maximum_position(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    return _places_of(regions, regions.extremes())[1]


@drop_in(FEW_IF_QUICK)
def extrema(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    ends = regions.extremes()
    return (_values_of(regions, ends, 0), _values_of(regions, ends, 1), *_places_of(regions, ends))


def _medians(values: Any, labels: Any) -> dict[int, float]:
    return {region["label"]: region["median"] for region in _stats.stats(values, labels)}


@drop_in(FEW_IF_QUICK)
def median(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    values, names = regions.values, regions.labels
    require_arithmetic(names, dtype_name(names.dtype))
    ends = regions.extremes()[regions.rows]
    is_there = ends[..., 0] <= ends[..., 1]
    dtype = regions.dtype if "float" in regions.dtype else "float64"
    if regions.is_single:
        require(is_there, "its region is empty")
        within = None if labels is None else names > 0 if index is None else names == index
        (only,) = _medians(values, within).values()
        return regions.result(np.array(only, dtype))

    wanted = (regions.rows + regions.first).ravel().tolist()
    found = _medians(values, names)
    if 0 in wanted and (background := _medians(values, names == 0)):
        found[0] = background[1]
    # For an absent label, SciPy gives the least value of the least label.
    absent = 0 if is_there.all() else Regions(values, names, names.min().item()).extremes()[0, 0]
    medians = np.array([found.get(name, absent) for name in wanted], dtype)
    return regions.result(medians.reshape(regions.rows.shape))


@drop_in(FEW)
def center_of_mass(input: Any, labels: Any = None, index: Any = None) -> Any:
    regions = Regions(input, labels, index)
    ndim = len(regions.shape)
    require(ndim <= 3 and regions.rows.ndim <= 1, "it has more than three axes")
    table = regions.totals(kernels.Of.MOMENTS, 4)[regions.rows]
    centres = table[..., ndim:0:-1] / table[..., :1]
    return tuple(centres) if regions.is_single else [tuple(centre) for centre in centres]


@drop_in(FEW_IF_QUICK)
def histogram(
    input: Any, min: float, max: float, bins: int, labels: Any = None, index: Any = None
) -> Any:
    valid((labels is not None or index is None) and operator.index(bins) > 0 and min <= max)
    regions = Regions(input, labels, index)
    require(regions.rows.ndim <= 1, "index is no list")
    edges = np.linspace(min, max, bins + 1).astype(float)
    counts = regions.totals(kernels.Of.HISTOGRAM, 1, edges, bins).astype(np.intp)
    if index is None:
        return regions.result(counts[0])
    voxels = regions.totals(kernels.Of.SUMS, 2)[:, 0]
    results = np.full(regions.rows.size, None)
    for place, row in enumerate(regions.rows.ravel()):
        results[place] = regions.result(counts[row].copy()) if voxels[row] else None
    return results[0] if regions.is_single else results


@drop_in(FEW_IF_QUICK)
def find_objects(input: Any, max_label: int = 0) -> Any:
    labels = array_of(input)
    valid("float" not in dtype_name(labels.dtype))
    require(labels.ndim <= 3, "it has more than three axes")
    require_arithmetic(labels, dtype_name(labels.dtype))
    count = operator.index(max_label) if max_label >= 1 else int(labels.max())
    if count < 1:
        return []
    regions = Regions(labels, labels, [1, count])
    table = regions.totals(kernels.Of.BOUNDS, 6)
    is_there, last = np.isfinite(table[:, 0]), labels.ndim - 1
    table[~is_there] = 0
    starts, stops = -table[:, last::-1].astype(int), table[:, last + 3 : 2 : -1].astype(int) + 1
    boxes = zip(is_there.tolist(), starts.tolist(), stops.tolist(), strict=True)
    return [tuple(map(slice, start, stop)) if exists else None for exists, start, stop in boxes]
