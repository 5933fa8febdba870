#pragma once

#include <cstdint>

#include "volfilt/detail/warp_voxel.h"

namespace volfilt::cpu {

/// Continuous indices, one axis after the other.
struct Positions {
  static constexpr std::int64_t kCount = 64;
  alignas(64) std::array<std::array<double, kCount>, 3> along;
};

/// The linear `WarpVoxel::sample` at every one of `positions`, with the same bits. Each offset into
/// `input` must fit 31 bits.
void sample_vectors(const detail::Samples<float>& input, const Positions& positions, float outside,
                    float* result);

}  // namespace volfilt::cpu
