// Chooses the kernel for a median or another rank.

#include "kernels/median_marching.cuh"
#include "kernels/morphology.h"
#include "kernels/primitives.h"
#include "kernels/rank_network.cuh"
#include "kernels/rank_tiles.cuh"

namespace volfilt::gpu {
namespace {

using detail::Rank;

constexpr int kSmallNetwork = 9;
constexpr int kMiddleNetwork = 19;  ///< The smallest ball.
constexpr int kCubeNetwork = 27;
constexpr int kLargeNetwork = 33;

struct MarchingMedian {
  Index3 radius;
  void (*launch)(const Queue&, const ConstView&, const View&);
};

template <int Radius, int Depth>
constexpr MarchingMedian kMarching{{Radius, Radius, Depth}, median_marching::launch<Radius, Depth>};

constexpr std::array kMarchingMedians = {kMarching<1, 0>, kMarching<1, 1>, kMarching<2, 0>,
                                         kMarching<2, 1>, kMarching<2, 2>};

/// Null if none serves.
const MarchingMedian* marching_median(const Rank& op, std::int64_t voxels, const ConstView& input) {
  if (op.element.shape != Morphology::Shape::Box || !op.footprint.empty() ||
      op.rank != voxels / 2 || !NarrowSource::serves(input))
    return nullptr;
  for (const MarchingMedian& median : kMarchingMedians) {
    if (median.radius == op.element.radius) return &median;
  }
  return nullptr;
}

template <class Key>
void launch_on_keys(const Queue& queue, const Rank& op, std::int64_t voxels, const ConstView& input,
                    const View& output) {
  using rank_network::launch;
  if (voxels <= kSmallNetwork) return launch<Key, kSmallNetwork>(queue, op, input, output);
  if (voxels <= kMiddleNetwork) return launch<Key, kMiddleNetwork>(queue, op, input, output);
  if constexpr (sizeof(Key) == 4) {
    if (voxels <= kCubeNetwork) return launch<Key, kCubeNetwork>(queue, op, input, output);
  }
  if (voxels <= kLargeNetwork) return launch<Key, kLargeNetwork>(queue, op, input, output);
  rank_tiles::launch<Key>(queue, op, input, output);
}

}  // namespace

void filter(const Queue& queue, const Rank& op, const ConstView& input, const View& output) {
  const std::int64_t voxels = op.voxels();
  if (op.rank == voxels - 1) return filter_last(queue, op.element, input, output);
  if (const MarchingMedian* median = marching_median(op, voxels, input))
    return median->launch(queue, input, output);
  visit_key(input.type,
            [&](auto zero) { launch_on_keys<decltype(zero)>(queue, op, voxels, input, output); });
}

std::int64_t scratch_bytes(const Limits& limits, const Rank& op, const ConstView& input,
                           const View& output) {
  const std::int64_t voxels = op.voxels();
  if (op.rank == voxels - 1) return scratch_bytes_of_keys(op.element, input, output);
  if (voxels <= kLargeNetwork || marching_median(op, voxels, input) != nullptr) return 0;
  return rank_tiles::Plan(limits, op, output).scratch_bytes();
}

}  // namespace volfilt::gpu
