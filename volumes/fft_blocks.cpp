#include "volfilt/detail/fft_blocks.h"

namespace volfilt::detail {
namespace {

/// The first multiple of `unit` from `least` on that has no prime factor above 7.
std::int64_t quick_size(std::int64_t least, std::int64_t unit) {
  for (std::int64_t size = (least + unit - 1) / unit * unit;; size += unit) {
    std::int64_t rest = size;
    for (const int prime : {2, 3, 5, 7}) {
      while (rest % prime == 0) rest /= prime;
    }
    if (rest == 1) return size;
  }
}

}  // namespace

double FftBlocks::work() const {
  return (static_cast<double>(count.product()) + 0.5) * static_cast<double>(transform.product());
}

std::vector<Box> FftBlocks::cut(const Box& output) const {
  std::vector<Box> blocks;
  for (Index3 at; at.z < output.size.z; at.z += step.z) {
    for (at.y = 0; at.y < output.size.y; at.y += step.y) {
      for (at.x = 0; at.x < output.size.x; at.x += step.x) {
        blocks.push_back(Box{output.begin + at, step}.clipped_to(output));
      }
    }
  }
  return blocks;
}

FftBlocks plan_fft_blocks(Index3 output, Index3 kernel, std::int64_t most_voxels) {
  FftBlocks blocks;
  for (Index3 parts{1, 1, 1};;) {
    // The axis to cut next is the one whose blocks lose the least to their halo.
    int roomiest = -1;
    double most_room = 2;
    for (int axis = 0; axis < 3; ++axis) {
      const std::int64_t step = (output[axis] + parts[axis] - 1) / parts[axis];
      const std::int64_t padded = step + kernel[axis] - 1;
      blocks.step[axis] = step;
      blocks.count[axis] = (output[axis] + step - 1) / step;
      blocks.transform[axis] = quick_size(padded, padded > 64 ? 8 : axis == 0 ? 2 : 1);

      const double room = static_cast<double>(step) / static_cast<double>(kernel[axis]);
      if (room >= most_room) {
        roomiest = axis;
        most_room = room;
      }
    }
    if (roomiest < 0 || blocks.transform.product() <= most_voxels) return blocks;
    parts[roomiest] += parts[roomiest] / 8 + 1;
  }
}

FftBlocks quickest_fft_blocks(Index3 output, Index3 kernel, std::int64_t most_voxels,
                              std::int64_t start_voxels) {
  const auto cost = [&](const FftBlocks& blocks) {
    return blocks.work() + static_cast<double>(blocks.count.product() * start_voxels);
  };
  FftBlocks best = plan_fft_blocks(output, kernel, most_voxels);
  for (most_voxels /= 2; most_voxels > start_voxels; most_voxels /= 2) {
    const FftBlocks smaller = plan_fft_blocks(output, kernel, most_voxels);
    if (cost(smaller) < cost(best)) best = smaller;
  }
  return best;
}

}  // namespace volfilt::detail
