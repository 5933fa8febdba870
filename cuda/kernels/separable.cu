// Chooses the kernels for a separable filter.

#include "kernels/primitives.h"
#include "kernels/separable_column.cuh"
#include "kernels/separable_fused.cuh"
#include "kernels/separable_plane.cuh"
#include "volfilt/detail/executor.h"

namespace volfilt::gpu {
namespace {

using Launch = void (*)(const Queue&, const Separable&, const ConstView&, const View&);

struct FusedKernel {
  VoxelType type;
  bool mapped;
  std::size_t taps;
  bool full;
  int2 tile;
  int shared_bytes;
  Launch launch;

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

template <class Input, int Radius, bool Full, int Width, int Height, int Rows, int Stages,
          int Blocks>
constexpr FusedKernel fused_kernel() {
  using Shape = fused::Tuning<Input, Radius, Full, Width, Height, Rows, Stages, Blocks>;
  using T = typename Input::Value;
  return {voxel_type_of<T>(),  std::is_same_v<Input, MappedSource<T>>,
          Shape::kTaps,        Full,
          {Width, Height},     Shape::kSharedBytes,
          fused::launch<Shape>};
}

constexpr bool kExactly = true;
constexpr bool kUpTo = false;

// Of those that serve an operation, the quicker come first. Every kernel of this file sums in the
// same order, so the choice changes no bit.
// After the radius: the tile's width and height, rows a thread, stages, blocks a multiprocessor.
constexpr FusedKernel kFusedKernels[] = {
    fused_kernel<MappedSource<float>, 2, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<MappedSource<float>, 3, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<MappedSource<float>, 4, kExactly, 64, 32, 8, 3, 2>(),
    fused_kernel<MappedSource<float>, 4, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<MappedSource<float>, 5, kExactly, 128, 32, 8, 3, 1>(),
    fused_kernel<MappedSource<float>, 5, kUpTo, 128, 32, 8, 3, 1>(),
    fused_kernel<MappedSource<float>, 6, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<MappedSource<float>, 6, kUpTo, 64, 48, 6, 4, 1>(),
    fused_kernel<MappedSource<float>, 7, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<MappedSource<float>, 8, kExactly, 64, 48, 6, 4, 1>(),
    fused_kernel<MappedSource<float>, 8, kExactly, 64, 32, 4, 4, 1>(),
    fused_kernel<MappedSource<float>, 8, kUpTo, 64, 48, 6, 4, 1>(),
    fused_kernel<MappedSource<float>, 9, kExactly, 64, 40, 5, 4, 1>(),
    fused_kernel<MappedSource<float>, 10, kExactly, 64, 40, 5, 4, 1>(),
    fused_kernel<MappedSource<double>, 4, kUpTo, 64, 32, 4, 3, 1>(),
    fused_kernel<Source<float>, 2, kUpTo, 128, 16, 8, 2, 3>(),
    fused_kernel<Source<float>, 4, kExactly, 128, 32, 8, 3, 1>(),
    fused_kernel<Source<float>, 4, kExactly, 64, 32, 8, 3, 2>(),
    fused_kernel<Source<float>, 5, kUpTo, 64, 32, 8, 3, 2>(),
    fused_kernel<Source<float>, 5, kUpTo, 64, 32, 8, 2, 2>(),  // For 64 KiB of shared memory.
    fused_kernel<Source<float>, 8, kExactly, 64, 48, 6, 3, 1>(),
    fused_kernel<Source<float>, 8, kUpTo, 64, 48, 6, 3, 1>(),
    fused_kernel<Source<double>, 4, kUpTo, 32, 32, 4, 3, 2>(),
};

/// The first that serves and fits the device, unless the next of its kind overhangs `size` less.
const FusedKernel* choose_fused(const Limits& limits, const Separable& op, VoxelType type,
                                bool can_map, Index3 size) {
  const FusedKernel* chosen = nullptr;
  for (const FusedKernel& kernel : kFusedKernels) {
    if (kernel.type != type || (kernel.mapped && !can_map) || !kernel.serves(op) ||
        kernel.shared_bytes > limits.shared_bytes) {
      continue;
    }
    const bool alike = chosen != nullptr && kernel.mapped == chosen->mapped &&
                       kernel.taps == chosen->taps && kernel.full == chosen->full;
    if (chosen == nullptr || (alike && kernel.covers(size) < chosen->covers(size) / 16 * 15)) {
      chosen = &kernel;
    }
  }
  return chosen;
}

template <class Input>
using PlaneShape = plane::Tuning<Input, 4, 4, 3>;
template <class Input>
using ColumnShape = column::Tuning<Input, 4 * kRun<typename Input::Value>, 4, 2, 4>;

template <class T>
void launch_plane(const Queue& queue, const Separable& op, const ConstView& input,
                  const View& output) {
  visit_source<T>(can_map(queue.limits, input, output), [&](auto source) {
    plane::launch<PlaneShape<typename decltype(source)::Type>>(queue, op, input, output);
  });
}

template <class T, int Axis>
void launch_column(const Queue& queue, const Separable& op, const ConstView& input,
                   const View& output) {
  visit_source<T>(can_map(queue.limits, input, output), [&](auto source) {
    column::launch<ColumnShape<typename decltype(source)::Type>>(queue, op, Axis, input, output);
  });
}

void launch_row(const Queue& queue, const Separable& op, const ConstView& input,
                const View& output) {
  const Index3 size{static_cast<std::int64_t>(op.taps[0].size()), 1, 1};
  filter(queue, Convolve{{size, op.taps[0]}, op.boundary}, input, output);
}

/// One trip through device memory.
struct Pass {
  Launch launch;
  Separable op;
  Box output;
};

template <class T>
std::vector<Pass> choose_kernels(const Limits& limits, const Separable& op, bool can_map,
                                 Index3 size) {
  if (const FusedKernel* kernel = choose_fused(limits, op, voxel_type_of<T>(), can_map, size)) {
    return {{kernel->launch, op, {}}};
  }

  std::vector<Pass> passes;
  const auto add = [&](Launch launch, int first_axis, int last_axis) {
    Separable part;
    part.boundary = op.boundary;
    for (int axis = first_axis; axis <= last_axis; ++axis) part.taps[axis] = op.taps[axis];
    passes.push_back({launch, std::move(part), {}});
  };
  const bool plane_fits =
      std::max(op.taps[0].size(), op.taps[1].size()) <= kMaxTapsInOneSum &&
      plane::Layout<PlaneShape<Source<T>>>(op).shared_bytes() <= limits.shared_bytes;
  if (plane_fits && (op.filters(0) || !(op.filters(1) || op.filters(2)))) {
    add(launch_plane<T>, 0, 1);
  } else {
    if (op.filters(0)) add(launch_row, 0, 0);
    if (op.filters(1)) add(launch_column<T, 1>, 1, 1);
  }
  if (op.filters(2)) add(launch_column<T, 2>, 2, 2);
  return passes;
}

std::vector<Pass> plan_passes(const Limits& limits, const Separable& op, const ConstView& input,
                              const View& output) {
  const bool mapped = can_stream_mapped(limits, op.boundary, input, output);
  std::vector<Pass> passes = visit_real_type(input.type, [&](auto zero) {
    return choose_kernels<decltype(zero)>(limits, op, mapped, output.box.size);
  });
  Box region = output.box;
  for (auto pass = passes.rbegin(); pass != passes.rend(); ++pass) {
    pass->output = region;
    region = input_region(pass->op.reach(), region, input.box);
  }
  return passes;
}

}  // namespace

void filter(const Queue& queue, const Separable& op, const ConstView& input, const View& output) {
  const std::vector<Pass> passes = plan_passes(queue.limits, op, input, output);
  detail::Buffer previous;
  ConstView source = input;
  for (auto pass = passes.begin(); pass + 1 != passes.end(); ++pass) {
    detail::Buffer next = detail::allocate_volume(queue, input.type, pass->output);
    pass->launch(queue, pass->op, source, next.view);
    previous = std::move(next);
    source = previous.view;
  }
  passes.back().launch(queue, passes.back().op, source, output);
}

std::int64_t scratch_bytes(const Limits& limits, const Separable& op, const ConstView& input,
                           const View& output) {
  const std::vector<Pass> passes = plan_passes(limits, op, input, output);
  std::int64_t bytes = 0;
  for (auto pass = passes.begin(); pass + 1 != passes.end(); ++pass) {
    bytes += detail::aligned_bytes(input.type, pass->output);
  }
  return bytes;
}

}  // namespace volfilt::gpu
