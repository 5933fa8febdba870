#pragma once

#include "ndimage/formula_image.h"
#include "ndimage/tap_filter.h"
#include "ndimage/totals.h"
#include "volfilt/detail/task.h"

// The kernels behind `volfilt.ndimage`'s own operations. No view has a real type of 16 bits.
namespace volfilt::ndimage {

void on_cpu(const TapFilter& op, const ConstView& input, const View& output);
void on_cpu(const FormulaImage::Formula& op, const ConstView& input, const View& output);
void on_cpu(const Totals::Bound& op, const ConstView& input, const View& output);

void on_gpu(const gpu::Queue& queue, const TapFilter& op, const ConstView& input,
            const View& output);
void on_gpu(const gpu::Queue& queue, const FormulaImage::Formula& op, const ConstView& input,
            const View& output);
void on_gpu(const gpu::Queue& queue, const Totals::Bound& op, const ConstView& input,
            const View& output);

/// `op` must outlive it.
template <class Op>
detail::Guest guest_of(const Op& op) {
  return {[&op](const ConstView& input, const View& output) { on_cpu(op, input, output); },
          [&op](const gpu::Queue& queue, const ConstView& input, const View& output) {
            on_gpu(queue, op, input, output);
          },
          std::is_same_v<Op, TapFilter>};
}

}  // namespace volfilt::ndimage
