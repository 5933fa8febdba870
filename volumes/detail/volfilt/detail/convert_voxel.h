#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "volfilt/detail/half.h"

// The formula of `Convert`, for host and device.
namespace volfilt::detail {

template <class To>
struct Converted {
  To value;
  bool saturated;  ///< The value was out of range, or NaN on its way to an integer.
};

template <class To, class From>
constexpr Converted<To> convert_number(From value) {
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

/// A real type of 16 bits converts by way of float32.
template <class To, class From>
constexpr Converted<To> convert_voxel(From value) {
  if constexpr (kIsHalf<From>) {
    return convert_voxel<To>(static_cast<float>(value));
  } else if constexpr (kIsHalf<To>) {
    const To result = To::of(static_cast<float>(value));
    using Real = std::conditional_t<std::is_same_v<From, double>, double, float>;
    const bool is_finite =
        std::abs(static_cast<Real>(value)) < std::numeric_limits<Real>::infinity();
    return {result, (result.bits & 0x7fff) == To::kInfinity && is_finite};
  } else {
    return convert_number<To>(value);
  }
}

}  // namespace volfilt::detail
