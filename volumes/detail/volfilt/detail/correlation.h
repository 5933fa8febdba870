#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "volfilt/geometry.h"

// Back ends walk memory upwards, so they run a convolution as the correlation
// `out[i] = sum over m of weights[m] * in[i - reach_before(K) + m]`.
namespace volfilt::detail {

/// How many voxels before the output's position a kernel of `taps` starts.
template <class Int>
constexpr Int reach_before(Int taps) {
  return (taps - 1) / 2;
}

constexpr Index3 reach_before(Index3 kernel) {
  return {reach_before(kernel.x), reach_before(kernel.y), reach_before(kernel.z)};
}

/// The size of the kernel that taps along each axis make.
inline Index3 tap_counts(const std::array<std::vector<double>, 3>& taps) {
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) counts[axis] = static_cast<std::int64_t>(taps[axis].size());
  return counts;
}

/// Taps, or a kernel's weights, flipped along every axis and rounded to `T`.
template <class T>
std::vector<T> correlation_weights(const std::vector<double>& convolution) {
  return std::vector<T>(convolution.rbegin(), convolution.rend());
}

}  // namespace volfilt::detail
