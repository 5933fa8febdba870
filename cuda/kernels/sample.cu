#include "kernels/primitives.h"
#include "kernels/sample_anywhere.cuh"
#include "kernels/sample_bricks.cuh"
#include "kernels/sample_columns.cuh"
#include "kernels/sample_in_passes.cuh"

namespace volfilt::gpu {

void filter(const Queue& queue, const detail::Sample& op, const ConstView& input,
            const View& output) {
  visit_sampler(op.sampling, input, [&](const auto& sampler) {
    using Value = typename std::decay_t<decltype(sampler)>::Value;
    const Target<Value> target = target_of<Value>(output, input.moved_to({}));
    if constexpr (std::is_integral_v<Value>) {
      if (op.runs_along_axes()) return sample_columns(queue, sampler, op.straight, target);
    } else {
      if (op.runs_along_axes()) return sample_in_passes(queue, sampler, op.straight, target);
    }
    if constexpr (std::is_same_v<Value, float>) {
      if (op.bends.empty() && sample_in_bricks(queue, sampler, op.straight, output.box, target))
        return;
    }
    sample_anywhere(queue, sampler, op, output.box, target);
  });
}

}  // namespace volfilt::gpu
