#pragma once

#include "volfilt/detail/sampler.h"

namespace volfilt::cpu {

/// The most voxels that are sampled at once.
inline constexpr int kBatch = 64;

/// Continuous indices, one axis after the other.
struct Positions {
  alignas(64) std::array<std::array<double, kBatch>, 3> along;

  double operator()(int i, int axis) const { return along[axis][i]; }
};

/// Those of a part of a row under an affine map.
struct PositionsInLine {
  PerAxis start;  ///< Of the row's x = 0.
  PerAxis step;
  int first;
  PerAxis ahead;  ///< From here to a line that will be sampled soon.

  double operator()(int i, int axis) const { return start[axis] + (first + i) * step[axis]; }
};

using LinearSampler = detail::Sampler<detail::Linear<float>>;

/// The sampler at the first `count` of `positions`, with the same bits. Its input is at least two
/// voxels wide, and each offset into it fits 31 bits.
void sample_vectors(const LinearSampler& sampler, const Positions& positions, int count,
                    float* result);
void sample_vectors(const LinearSampler& sampler, const PositionsInLine& positions, int count,
                    float* result);

}  // namespace volfilt::cpu
