#pragma once

#include <cmath>
#include <type_traits>

namespace volfilt::detail {

/// The length of a vector, also where its square would leave the range of `T`. It is scaled by a
/// power of two, which changes no bit.
template <class T>
constexpr T length_of(T x, T y, T z) {
  constexpr bool single = std::is_same_v<T, float>;
  constexpr T kLarge = single ? 0x1p50 : 0x1p450;
  constexpr T kStep = single ? 0x1p90 : 0x1p600;
  const T size = std::abs(x) + std::abs(y) + std::abs(z);
  const T to = size > kLarge ? 1 / kStep : size < 1 / kLarge ? kStep : 1;
  const T back = size > kLarge ? kStep : size < 1 / kLarge ? 1 / kStep : 1;
  x *= to;
  y *= to;
  z *= to;
  return std::sqrt(x * x + y * y + z * z) * back;
}

}  // namespace volfilt::detail
