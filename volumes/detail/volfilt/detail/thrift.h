#pragma once

#include <algorithm>

#include "volfilt/detail/executor.h"

namespace volfilt::detail {

/// An operation that needs several temporary volumes goes in pieces above this many voxels. Below
/// it, the memory that pieces save is not worth the time that they cost.
inline std::int64_t small_volume_voxels(const Executor& executor) {
  return std::min<std::int64_t>(8 * executor.saturating_voxels(), 1 << 24);
}

/// The thickness of each of `count` pieces that are as even as can be.
constexpr std::int64_t share_of(std::int64_t slices, std::int64_t count) {
  return (slices + count - 1) / count;
}

}  // namespace volfilt::detail
