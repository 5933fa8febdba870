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

  /// The voxels that are transformed, with half a block for the kernel's own transform.
  double work() const;

  /// The blocks of `output`, in memory order.
  std::vector<Box> cut(const Box& output) const;
};

/// The fewest blocks of at most `most_voxels` each, unless the kernel needs larger ones.
FftBlocks plan_fft_blocks(Index3 output, Index3 kernel, std::int64_t most_voxels);

/// The same, or smaller blocks if the kernel's smaller transform more than pays for their halos.
/// They also need less memory. Each costs as much to start as `start_voxels` do to transform.
FftBlocks quickest_fft_blocks(Index3 output, Index3 kernel, std::int64_t most_voxels,
                              std::int64_t start_voxels);

}  // namespace volfilt::detail
