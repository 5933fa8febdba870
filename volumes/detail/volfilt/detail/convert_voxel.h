#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

// The formula of `Convert`, for host and device.
namespace volfilt::detail {

template <class To>
struct Converted {
  To value;
  bool saturated;  ///< The value was out of range, or NaN on its way to an integer.
};

template <class To, class From>
constexpr Converted<To> convert_voxel(From value) {
  constexpr To lowest = std::numeric_limits<To>::lowest();
  constexpr To highest = std::numeric_limits<To>::max();

  if constexpr (std::is_floating_point_v<To>) {
    const auto result = static_cast<To>(value);
    const bool narrows = std::is_floating_point_v<From> && sizeof(To) < sizeof(From);
    return {result, narrows && std::abs(result) > highest && static_cast<From>(result) != value};
  } else if constexpr (std::is_floating_point_v<From>) {
    // `highest` itself may have no exact float, but the power of two after it has.
    constexpr To half_range = highest / 2 + 1;
    constexpr From above = 2 * static_cast<From>(half_range);
    const From rounded = std::rint(value);
    if (rounded >= above) return {highest, true};
    if (rounded >= static_cast<From>(lowest)) return {static_cast<To>(rounded), false};
    return {rounded < 0 ? lowest : To{0}, true};
  } else {
    if (value > 0) {
      const bool over = static_cast<std::uint64_t>(value) > static_cast<std::uint64_t>(highest);
      return {over ? highest : static_cast<To>(value), over};
    }
    const bool under = static_cast<std::int64_t>(value) < static_cast<std::int64_t>(lowest);
    return {under ? lowest : static_cast<To>(value), under};
  }
}

}  // namespace volfilt::detail
