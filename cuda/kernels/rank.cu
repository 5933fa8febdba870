// Chooses the kernel for a median or another rank.

#include "kernels/median_marching.cuh"
#include "kernels/primitives.h"
#include "kernels/rank_network.cuh"
#include "kernels/rank_tiles.cuh"

namespace volfilt::gpu {
namespace {

using detail::Rank;

constexpr int kSmallNetwork = 9;
constexpr int kLargeNetwork = 33;

constexpr std::array kMarchingMedians = {
    &median_marching::try_launch<1, 0>, &median_marching::try_launch<1, 1>,
    &median_marching::try_launch<2, 0>, &median_marching::try_launch<2, 1>,
    &median_marching::try_launch<2, 2>};

bool may_march(const Rank& op, const ConstView& input) {
  return op.element.shape == Morphology::Shape::Box && op.rank == op.voxels() / 2 &&
         NarrowSource::serves(input);
}

}  // namespace

void filter(const Queue& queue, const Rank& op, const ConstView& input, const View& output) {
  for (const auto try_kernel : kMarchingMedians) {
    if (may_march(op, input) && try_kernel(queue, op.element.radius, input, output)) return;
  }
  visit_key(input.type, [&](auto zero) {
    using Key = decltype(zero);
    (op.voxels() <= kSmallNetwork   ? rank_network::launch<Key, kSmallNetwork>
     : op.voxels() <= kLargeNetwork ? rank_network::launch<Key, kLargeNetwork>
                                    : rank_tiles::launch<Key>)(queue, op, input, output);
  });
}

std::int64_t scratch_bytes(const Limits& limits, const Rank& op, const ConstView& input,
                           const View& output) {
  const Index3 radius = op.element.radius;
  const bool marches = may_march(op, input) && radius.x == 2 && radius.y == 2 && radius.z <= 2;
  return marches || op.voxels() <= kLargeNetwork
             ? 0
             : rank_tiles::Plan(limits, radius, output).scratch_bytes();
}

}  // namespace volfilt::gpu
