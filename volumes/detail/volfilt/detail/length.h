#pragma once

#include <cmath>
#include <type_traits>

namespace volfilt::detail {

/// A power of two that brings numbers of this size to where their squares fit `T`, and its inverse.
/// Multiplying by it changes no bit.
template <class T>
struct SquaringUnit {
  static constexpr T kLarge = std::is_same_v<T, float> ? 0x1p50 : 0x1p450;
  static constexpr T kStep = std::is_same_v<T, float> ? 0x1p90 : 0x1p600;

  explicit constexpr SquaringUnit(T size)
      : to(size > kLarge       ? 1 / kStep
           : size < 1 / kLarge ? kStep
                               : 1),
        back(size > kLarge       ? kStep
             : size < 1 / kLarge ? 1 / kStep
                                 : 1) {}

  T to;
  T back;
};

/// The length of a vector, also where its square would leave the range of `T`.
template <class T>
constexpr T length_of(T x, T y, T z) {
  const SquaringUnit<T> unit(std::abs(x) + std::abs(y) + std::abs(z));
  x *= unit.to;
  y *= unit.to;
  z *= unit.to;
  return std::sqrt(x * x + y * y + z * z) * unit.back;
}

}  // namespace volfilt::detail
