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

/// After the radius: the tile's width and height, rows a thread, stages, blocks a multiprocessor.
template <class Input, int Radius, bool Full, int... Tuning>
constexpr FusedKernel fused_kernel() {
  using Shape = fused::Tuning<Input, Radius, Full, Tuning...>;
  return {Shape::kTaps,
          Full,
          {Shape::kWidth, Shape::kHeight},
          Shape::kSharedBytes,
          fused::launch<Shape>};
}

constexpr bool kExactly = true;
constexpr bool kUpTo = false;

// In each table, of those that serve an operation, the quicker come first.
template <class Input>
constexpr std::array kHopperKernels = {
    fused_kernel<Input, 2, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 3, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 4, kExactly, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 4, kExactly, 64, 32, 8, 3, 2>(),
    fused_kernel<Input, 4, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 5, kExactly, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 5, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<Input, 6, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<Input, 6, kUpTo, 64, 48, 6, 4, 1>(),
    fused_kernel<Input, 7, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<Input, 8, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<Input, 8, kExactly, 64, 32, 4, 4, 1>(),
    fused_kernel<Input, 8, kUpTo, 64, 48, 6, 4, 1>(),
    fused_kernel<Input, 9, kExactly, 64, 40, 5, 4, 1>(),
    fused_kernel<Input, 10, kExactly, 64, 40, 5, 4, 1>(),
    fused_kernel<Input, 11, kExactly, 64, 32, 4, 4, 1>(),
    fused_kernel<Input, 12, kExactly, 64, 32, 4, 4, 1>(),
};

constexpr std::array kPortableKernels = {
    fused_kernel<Source<float>, 2, kUpTo, 128, 16, 8, 2, 3>(),
    fused_kernel<Source<float>, 4, kExactly, 128, 32, 8, 3, 1>(),
    fused_kernel<Source<float>, 4, kExactly, 64, 32, 8, 3, 2>(),
    fused_kernel<Source<float>, 5, kUpTo, 64, 32, 8, 3, 2>(),
    fused_kernel<Source<float>, 5, kUpTo, 64, 32, 8, 2, 2>(),  // For 64 KiB of shared memory.
    fused_kernel<Source<float>, 8, kExactly, 64, 48, 6, 3, 1>(),
    fused_kernel<Source<float>, 8, kUpTo, 64, 48, 6, 3, 1>(),
};

constexpr std::array kMappedDoubleKernels = {
    fused_kernel<MappedSource<double>, 4, kUpTo, 64, 32, 4, 3, 1>(),
};

constexpr std::array kPortableDoubleKernels = {
    fused_kernel<Source<double>, 4, kUpTo, 32, 32, 4, 3, 2>(),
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
    consider(kPortableKernels);
  } else {
    if (mapped) consider(kMappedDoubleKernels);
    consider(kPortableDoubleKernels);
  }
  return chosen;
}

}  // namespace volfilt::gpu
