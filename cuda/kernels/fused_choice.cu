// The shapes in which the fused separable kernel is compiled. All sum in the same order as the
// kernels of several passes, so the choice changes no bit.

#include <array>

#include "kernels/fused_choice.h"
#include "kernels/separable_fused.cuh"

namespace volfilt::gpu {
namespace {

struct FusedKernel {
  std::size_t taps;
  bool full;
  int2 tile;
  int shared_bytes;
  SeparableLaunch launch;

  bool serves(const Separable& op) const {
    return std::all_of(op.taps.begin(), op.taps.end(), [&](const Taps& axis) {
      return full ? axis.size() == taps : axis.size() <= taps;
    });
  }

  /// The cells of a slice that its tiles cover.
  std::int64_t covers(Index3 size) const {
    return round_up<std::int64_t>(size.x, tile.x) * round_up<std::int64_t>(size.y, tile.y);
  }
};

template <class Input, class... Choices>
constexpr FusedKernel fused_kernel() {
  using Shape = fused::Tuning<Input, Choices...>;
  return {Shape::kTaps,
          Shape::kFull,
          {Shape::kWidth, Shape::kHeight},
          Shape::kSharedBytes,
          fused::launch<Shape>};
}

using fused::Exactly;
using fused::UpTo;

// A row starts with the radius that it serves. Of those that serve, the quicker come first.
template <class Input>
constexpr std::array kHopperKernels = {
    fused_kernel<Input, UpTo<2>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, UpTo<3>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<4>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<4>, Tile<64, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<2>>(),
    fused_kernel<Input, UpTo<4>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<5>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, UpTo<5>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<6>, Tile<64, 48>, RowsPerThread<6>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, UpTo<6>, Tile<64, 48>, RowsPerThread<6>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<7>, Tile<64, 48>, RowsPerThread<6>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<8>, Tile<64, 48>, RowsPerThread<6>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<8>, Tile<64, 32>, RowsPerThread<4>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, UpTo<8>, Tile<64, 48>, RowsPerThread<6>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<9>, Tile<64, 40>, RowsPerThread<5>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<10>, Tile<64, 40>, RowsPerThread<5>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<11>, Tile<64, 32>, RowsPerThread<4>, Stages<4>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<12>, Tile<64, 32>, RowsPerThread<4>, Stages<4>, MinBlocks<1>>(),
};

template <class Input>
constexpr std::array kPortableKernels = {
    fused_kernel<Input, UpTo<2>, Tile<128, 16>, RowsPerThread<8>, Stages<2>, MinBlocks<3>>(),
    fused_kernel<Input, Exactly<4>, Tile<128, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, Exactly<4>, Tile<64, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<2>>(),
    fused_kernel<Input, UpTo<5>, Tile<64, 32>, RowsPerThread<8>, Stages<3>, MinBlocks<2>>(),
    // For 64 KiB of shared memory.
    fused_kernel<Input, UpTo<5>, Tile<64, 32>, RowsPerThread<8>, Stages<2>, MinBlocks<2>>(),
    fused_kernel<Input, Exactly<8>, Tile<64, 48>, RowsPerThread<6>, Stages<3>, MinBlocks<1>>(),
    fused_kernel<Input, UpTo<8>, Tile<64, 48>, RowsPerThread<6>, Stages<3>, MinBlocks<1>>(),
};

template <class Input>
constexpr std::array kMappedDoubleKernels = {
    fused_kernel<Input, UpTo<4>, Tile<64, 32>, RowsPerThread<4>, Stages<3>, MinBlocks<1>>(),
};

template <class Input>
constexpr std::array kPortableDoubleKernels = {
    fused_kernel<Input, UpTo<4>, Tile<32, 32>, RowsPerThread<4>, Stages<3>, MinBlocks<2>>(),
};

/// The first that serves and fits the device, unless the next of its kind overhangs `size` less.
template <class Table>
SeparableLaunch choose_from(const Table& table, const Limits& limits, const Separable& op,
                            Index3 size) {
  const FusedKernel* chosen = nullptr;
  for (const FusedKernel& kernel : table) {
    if (!kernel.serves(op) || kernel.shared_bytes > limits.shared_bytes) continue;
    const bool alike =
        chosen != nullptr && kernel.taps == chosen->taps && kernel.full == chosen->full;
    if (chosen == nullptr || (alike && kernel.covers(size) < chosen->covers(size) / 16 * 15)) {
      chosen = &kernel;
    }
  }
  return chosen == nullptr ? nullptr : chosen->launch;
}

}  // namespace

SeparableLaunch choose_fused(const Limits& limits, const Separable& op, const ConstView& input,
                             const View& output) {
  SeparableLaunch chosen = nullptr;
  const auto consider = [&](const auto& table) {
    if (chosen == nullptr) chosen = choose_from(table, limits, op, output.box.size);
  };
  const bool mapped = can_stream_mapped(limits, op.boundary, input, output);
  if (input.type == VoxelType::Float32) {
    if (mapped) consider(kHopperKernels<MappedSource<float>>);
    if (limits.hopper) consider(kHopperKernels<HopperSource<float>>);
    consider(kPortableKernels<Source<float>>);
  } else {
    if (mapped) consider(kMappedDoubleKernels<MappedSource<double>>);
    consider(kPortableDoubleKernels<Source<double>>);
  }
  return chosen;
}

}  // namespace volfilt::gpu
