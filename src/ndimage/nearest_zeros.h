#pragma once

#include <algorithm>
#include <cmath>

#include "volfilt/detail/half.h"
#include "volfilt/detail/task.h"

// The formulas round the engine's distance transform that make it SciPy's, for host and device.
// Each zero gets a number, and `NearestValue` spreads those. It settles a tie by the smaller
// number, so they rise with z, then y and then x, which is how SciPy settles one.
namespace volfilt::ndimage {

/// Of a mask of bytes.
struct NumberZeros {
  using Value = double;

  ConstView input = {};

  constexpr Value operator()(int x, int y, int z) const {
    const Index3 size = input.box.size;
    if (*input.at<std::uint8_t>({x, y, z}) != 0) return 0;
    return static_cast<double>(1 + z + size.z * (y + size.y * x));
  }
};

/// Gives each voxel of int32 the nearest value that is not 0, and the smaller on a tie.
struct NearestValue {
  PerAxis spacing;

  void validate() const { as_distances().validate(); }
  Reach reach() const { return kWholeVolume; }
  std::string describe() const { return "spread the nearest value"; }

  detail::Traits traits() const {
    detail::Traits result = as_distances().traits();
    result.values = detail::Values::Keeps;
    result.types.gives.reset();
    return result;
  }

  void enqueue(const detail::Task& task) const {
    detail::Distances primitive{detail::Distances::Gives::Grown, {}};
    const double unit = *std::min_element(spacing.begin(), spacing.end());
    for (int axis = 0; axis < 3; ++axis)
      primitive.steps[axis] = static_cast<float>(spacing[axis] / unit);
    primitive.squared_limit = std::numeric_limits<float>::max();
    task.filter_all(primitive);
  }

  detail::DistanceMap as_distances() const { return {{}, spacing, VoxelType::Int32}; }
};

/// Of those numbers, in int32, or of the float32 distances at a spacing of 1.
struct ReadZeros {
  using Value = double;
  static constexpr int kDistance = -1;

  /// From their squares, float32 gives whole numbers back exactly up to here.
  static constexpr double kLargestSquare = 4e6;

  int axis;  ///< Whose index it gives, or `kDistance`.
  PerAxis spacing;
  int outermost;  ///< With no zero at all, SciPy measures from index -1 along this axis.
  ConstView input = {};

  VOLFILT_ANYWHERE Value operator()(int x, int y, int z) const {
    unsigned number = 0;
    if (input.type == VoxelType::Float32) {
      const double distance = *input.at<float>({x, y, z});
      if (distance < HUGE_VAL) return std::sqrt(std::rint(distance * distance)) * spacing[0];
    } else {
      number = *input.at<unsigned>({x, y, z});
    }
    const auto depth = static_cast<unsigned>(input.box.size.z);
    const auto height = static_cast<unsigned>(input.box.size.y);
    const auto index = [&](int along, unsigned found) {
      return number != 0 ? static_cast<int>(found) : along == outermost ? -1 : 0;
    };
    const unsigned line = (number - 1) / depth;
    const int zero_x = index(0, line / height);
    const int zero_y = index(1, line % height);
    const int zero_z = index(2, (number - 1) % depth);
    if (axis != kDistance) return axis == 0 ? zero_x : axis == 1 ? zero_y : zero_z;
    const auto squared = [](double length) { return length * length; };
    return std::sqrt(squared((zero_z - z) * spacing[2]) + squared((zero_y - y) * spacing[1]) +
                     squared((zero_x - x) * spacing[0]));
  }
};

}  // namespace volfilt::ndimage
