#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "volfilt/voxel_type.h"

// How SciPy's results get their type, for host and device.
namespace volfilt::ndimage {

/// Towards zero, and modulo the range of an integer, as C's conversion behaves where SciPy runs.
template <class T, class Real>
constexpr T truncated(Real value) {
  if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value);
  } else {
    using Wide =
        std::conditional_t<(std::numeric_limits<T>::digits < 32), std::int32_t, std::int64_t>;
    constexpr auto kLimit = -static_cast<Real>(std::numeric_limits<Wide>::lowest());
    if (std::is_same_v<T, std::uint64_t> && value >= kLimit)
      return value < 2 * kLimit ? static_cast<T>(value) : std::numeric_limits<T>::max();
    const bool fits = std::abs(value) < kLimit;
    return static_cast<T>(static_cast<Wide>(fits ? value : -kLimit));
  }
}

/// The values of an integer type, or all for a real one.
struct Range {
  double lowest = -std::numeric_limits<double>::infinity();
  double highest = std::numeric_limits<double>::infinity();

  static Range of(VoxelType type) {
    if (!is_integer(type)) return {};
    return visit_type(type, [](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      // The last whole float64 below the limit of 64 bits.
      const double spare = sizeof(zero) == 8 ? 2048 : 0;
      return Range{static_cast<double>(Limits::lowest()),
                   static_cast<double>(Limits::max()) - spare};
    });
  }

  /// What truncates to the nearest value, with a half away from zero.
  constexpr double before_truncation(double value) const {
    const double moved = value > 0 ? value + 0.5 : value - 0.5;
    return moved > highest ? highest : moved < lowest ? lowest : moved;
  }

  /// For the sum of one of its values and less than their count.
  template <class Value>
  constexpr Value wrapped(Value sum) const {
    const double count = highest - lowest + 1;
    return sum > highest ? sum - count : sum < lowest ? sum + count : sum;
  }
};

}  // namespace volfilt::ndimage
