#pragma once

#include "volfilt/detail/sampler.h"

namespace volfilt::cpu {

/// Continuous indices, one axis after the other.
struct Positions {
  static constexpr int kMost = 64;
  alignas(64) std::array<std::array<double, kMost>, 3> along;
  int count;
};

using LinearSampler = detail::Sampler<detail::Linear<float>>;

/// The sampler at each of `positions`, with the same bits. Each offset into its input must fit 31
/// bits.
void sample_vectors(const LinearSampler& sampler, const Positions& positions, float* result);

}  // namespace volfilt::cpu
