"""`scipy.ndimage`, with SciPy's signatures and results, for NumPy, CuPy and PyTorch arrays.

    from volfilt import ndimage

A call that our kernels do not serve goes to SciPy, or to CuPy for an array on a GPU. The logger
`volfilt.ndimage` says so at the level INFO, and within `strict()` such a call is an error.
"""

from ._binary import (
    binary_closing,
    binary_dilation,
    binary_erosion,
    binary_fill_holes,
    binary_hit_or_miss,
    binary_opening,
    binary_propagation,
    label,
)
from ._dispatch import from_peer, strict
from ._distances import distance_transform_edt
from ._grey import (
    black_tophat,
    grey_closing,
    grey_dilation,
    grey_erosion,
    grey_opening,
    morphological_gradient,
    morphological_laplace,
    white_tophat,
)
from ._interpolation import (
    affine_transform,
    map_coordinates,
    rotate,
    shift,
    spline_filter,
    spline_filter1d,
    zoom,
)
from ._linear import (
    convolve,
    convolve1d,
    correlate,
    correlate1d,
    gaussian_filter,
    gaussian_filter1d,
    gaussian_gradient_magnitude,
    gaussian_laplace,
    laplace,
    prewitt,
    sobel,
    uniform_filter,
    uniform_filter1d,
)
from ._measurements import (
    center_of_mass,
    extrema,
    find_objects,
    histogram,
    maximum,
    maximum_position,
    mean,
    median,
    minimum,
    minimum_position,
    standard_deviation,
    sum,
    sum_labels,
    variance,
)
from ._peers import generate_binary_structure, iterate_structure
from ._selecting import (
    maximum_filter,
    maximum_filter1d,
    median_filter,
    minimum_filter,
    minimum_filter1d,
    percentile_filter,
    rank_filter,
)

distance_transform_bf = from_peer("distance_transform_bf")
distance_transform_cdt = from_peer("distance_transform_cdt")
fourier_ellipsoid = from_peer("fourier_ellipsoid")
fourier_gaussian = from_peer("fourier_gaussian")
fourier_shift = from_peer("fourier_shift")
fourier_uniform = from_peer("fourier_uniform")
generic_filter = from_peer("generic_filter")
generic_filter1d = from_peer("generic_filter1d")
generic_gradient_magnitude = from_peer("generic_gradient_magnitude")
generic_laplace = from_peer("generic_laplace")
geometric_transform = from_peer("geometric_transform")
labeled_comprehension = from_peer("labeled_comprehension")
value_indices = from_peer("value_indices")
vectorized_filter = from_peer("vectorized_filter")
watershed_ift = from_peer("watershed_ift")

# fmt: off
__all__ = [
    "affine_transform", "binary_closing", "binary_dilation", "binary_erosion", "binary_fill_holes",
    "binary_hit_or_miss", "binary_opening", "binary_propagation", "black_tophat", "center_of_mass",
    "convolve", "convolve1d", "correlate", "correlate1d", "distance_transform_bf",
    "distance_transform_cdt", "distance_transform_edt", "extrema", "find_objects",
    "fourier_ellipsoid", "fourier_gaussian", "fourier_shift", "fourier_uniform", "gaussian_filter",
    "gaussian_filter1d", "gaussian_gradient_magnitude", "gaussian_laplace",
    "generate_binary_structure", "generic_filter", "generic_filter1d", "generic_gradient_magnitude",
    "generic_laplace", "geometric_transform", "grey_closing", "grey_dilation", "grey_erosion",
    "grey_opening", "histogram", "iterate_structure", "label", "labeled_comprehension", "laplace",
    "map_coordinates", "maximum", "maximum_filter", "maximum_filter1d", "maximum_position", "mean",
    "median", "median_filter", "minimum", "minimum_filter", "minimum_filter1d", "minimum_position",
    "morphological_gradient", "morphological_laplace", "percentile_filter", "prewitt",
    "rank_filter", "rotate", "shift", "sobel", "spline_filter", "spline_filter1d",
    "standard_deviation", "strict", "sum", "sum_labels", "uniform_filter", "uniform_filter1d",
    "value_indices", "variance", "vectorized_filter", "watershed_ift", "white_tophat", "zoom",
]
# fmt: on
