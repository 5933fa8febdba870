#pragma once

#include <array>
#include <vector>

#include "volfilt/view.h"

namespace volfilt::cpu {

/// What one index of the output takes along one axis: a weighted sum of neighbouring voxels.
struct Band {
  std::int64_t first;
  std::vector<double> weights;
};

/// For each axis, a band for each index of a region.
using AxisBands = std::array<std::vector<Band>, 3>;

/// A separable filter whose weights vary along each axis. It computes only the sums that the output
/// needs, so it is quick where that is smaller. The bands lie within the input, which has any type.
/// The output is float32.
void sum_bands(const AxisBands& bands, const ConstView& input, const View& output);

}  // namespace volfilt::cpu
