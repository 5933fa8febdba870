#pragma once

#include <limits>
#include <vector>

#include "volfilt/geometry.h"

namespace volfilt::detail {

/// Whether a value can go through a transform. A NaN or an infinity would spoil its whole block,
/// and so would a fill value such as -FLT_MAX, whose sums overflow.
template <class T>
constexpr bool can_be_transformed(T value) {
  constexpr T kLargest = std::numeric_limits<T>::max() / T(1e10);
  return (value <= kLargest) & (value >= -kLargest);
}

/// Convolution by overlap and save. The output is cut into blocks, and each is transformed with its
/// halo, padded to a size that transforms quickly.
struct FftBlocks {
  Index3 transform;  ///< The size of every transform. Its x is even.
  Index3 step;       ///< The outputs that a block makes.
  Index3 count;

  /// The blocks of `output`, in memory order.
  std::vector<Box> cut(const Box& output) const;
};

/// The fewest blocks of at most `most_voxels` each, unless the kernel needs larger ones.
FftBlocks plan_fft_blocks(Index3 output, Index3 kernel, std::int64_t most_voxels);

}  // namespace volfilt::detail
