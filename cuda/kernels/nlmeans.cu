// Chooses the kernels for non-local means.

#include "kernels/nlmeans_bricks.cuh"
#include "kernels/nlmeans_passes.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

// The largest whose sums fit a thread's registers, and whose tiles fit any GPU.
using DeepBrick = nlmeans::Brick<1, 9, 6>;
using FlatBrick = nlmeans::Brick<0, 16, 1>;

bool suits_bricks(const detail::PatchMeans& op, VoxelType type) {
  const Index3 radius = op.patch_radius;
  return type == VoxelType::Float32 && radius.x == 1 && radius.y == 1 && radius.z <= 1;
}

}  // namespace

void filter(const Queue& queue, const detail::PatchMeans& op, const ConstView& input,
            const View& output) {
  using namespace nlmeans;
  const auto launch = input.type == VoxelType::Float64 ? launch_passes<double>
                      : !suits_bricks(op, input.type)  ? launch_passes<float>
                      : op.patch_radius.z == 0         ? launch_bricks<FlatBrick>
                                                       : launch_bricks<DeepBrick>;
  launch(queue, op, input, output);
}

std::int64_t scratch_bytes(const Limits& limits, const detail::PatchMeans& op,
                           const ConstView& input, const View& output) {
  return suits_bricks(op, input.type) ? 0 : nlmeans::scratch_for_passes(limits, op, output);
}

}  // namespace volfilt::gpu
