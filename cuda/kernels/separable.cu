// Chooses the kernels for a separable filter.

#include "kernels/fused_choice.h"
#include "kernels/primitives.h"
#include "kernels/separable_column.cuh"
#include "kernels/separable_plane.cuh"
#include "volfilt/detail/executor.h"

namespace volfilt::gpu {
namespace {

template <class Input>
using PlaneShape = plane::Tuning<Input, RunsAcross<4>, RunsDown<4>, MinBlocks<3>>;
template <class Input>
using ColumnShape = column::Tuning<Input, ThreadsAcross<4 * kRun<typename Input::Value>>,
                                   ThreadsDown<4>, RunsPerThread<2>, MinBlocks<4>>;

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
  SeparableLaunch launch;
  Separable op;
  Box output;
};

template <class T>
std::vector<Pass> unfused_passes(const Limits& limits, const Separable& op) {
  std::vector<Pass> passes;
  const auto add = [&](SeparableLaunch launch, int first_axis, int last_axis) {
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
  if (const SeparableLaunch fused = choose_fused(limits, op, input, output)) {
    return {{fused, op, output.box}};
  }
  std::vector<Pass> passes = visit_real_type(
      input.type, [&](auto zero) { return unfused_passes<decltype(zero)>(limits, op); });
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
