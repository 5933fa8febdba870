// The shapes in which the fused separable kernel loads and stores narrow types, or leaves voxels
// out. They sum as the others do, so they give the bits of converting or masking in passes.

#include "kernels/primitives.h"
#include "kernels/separable_fused.cuh"

namespace volfilt::gpu {
namespace {

using detail::FusedBlur;
using fused::Exactly;
using fused::UpTo;

struct BlurKernel {
  bool normalises;
  std::size_t least_taps;  ///< Along any axis.
  std::size_t most_taps;
  int shared_bytes;
  void (*launch)(const Queue&, const Separable&, const MaskedSource&, const NarrowTarget&);
};

template <class Input, class Radius, class Tile, class RowsPerThread, class MinBlocks>
constexpr BlurKernel blur_kernel() {
  using Shape = fused::Tuning<Input, Radius, Tile, RowsPerThread, Stages<2>, MinBlocks>;
  return {
      std::is_same_v<Input, MaskedSource>, Shape::kFull ? Shape::kTaps : 1, Shape::kTaps,
      Shape::kSharedBytes,
      [](const Queue& queue, const Separable& op, const MaskedSource& source,
         const NarrowTarget& target) { fused::launch_between<Shape>(queue, op, source, target); }};
}

const std::array kKernels = {
    blur_kernel<NarrowSource, Exactly<4>, Tile<64, 32>, RowsPerThread<8>, MinBlocks<2>>(),
    blur_kernel<NarrowSource, UpTo<4>, Tile<64, 32>, RowsPerThread<8>, MinBlocks<2>>(),
    blur_kernel<NarrowSource, UpTo<8>, Tile<64, 32>, RowsPerThread<4>, MinBlocks<1>>(),
    blur_kernel<MaskedSource, Exactly<4>, Tile<32, 32>, RowsPerThread<4>, MinBlocks<2>>(),
    blur_kernel<MaskedSource, UpTo<4>, Tile<32, 32>, RowsPerThread<4>, MinBlocks<2>>(),
    blur_kernel<MaskedSource, UpTo<8>, Tile<32, 32>, RowsPerThread<4>, MinBlocks<1>>(),
};

/// The first that serves and fits the device, or null.
const BlurKernel* choose(const Limits& limits, const FusedBlur& op, const ConstView& input) {
  if (!NarrowSource::serves(input) || (op.presence.has_mask && !NarrowSource::serves(op.mask)))
    return nullptr;
  const auto& [x, y, z] = op.separable.taps;
  const auto [least, most] = std::minmax({x.size(), y.size(), z.size()});
  for (const BlurKernel& kernel : kKernels) {
    if (kernel.normalises == op.is_normalised() && least >= kernel.least_taps &&
        most <= kernel.most_taps && kernel.shared_bytes <= limits.shared_bytes)
      return &kernel;
  }
  return nullptr;
}

}  // namespace

bool can_fuse(const Limits& limits, const FusedBlur& op, const ConstView& input) {
  return choose(limits, op, input) != nullptr;
}

void filter(const Queue& queue, const FusedBlur& op, const ConstView& input, const View& output,
            VoxelCount* saturated) {
  const Boundary boundary = op.separable.boundary;
  const MaskedSource source{NarrowSource::of(input, boundary), StoredSource::of(op.mask, boundary),
                            op.presence};
  choose(queue.limits, op, input)
      ->launch(queue, op.separable, source, NarrowTarget::of(output, input, saturated));
}

}  // namespace volfilt::gpu
