#pragma once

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

/// Taps, or a kernel's weights, flipped along every axis and rounded to `T`.
template <class T>
std::vector<T> correlation_weights(const std::vector<double>& convolution) {
  return std::vector<T>(convolution.rbegin(), convolution.rend());
}

}  // namespace volfilt::detail
