// Launches the kernels that take a gradient.

#include "kernels/gradient.h"
#include "kernels/gradient_diffusion.cuh"
#include "kernels/gradient_length.cuh"
#include "kernels/gradient_sums.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {

void filter(const Queue& queue, const GradientMagnitude& op, const ConstView& input,
            const View& output) {
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const gradients::GradientLength<T> length{detail::narrowed<T>(op.scale)};
    stencil::store<gradients::GradientTuning<T>>(queue, length, op.boundary, input, output);
  });
}

void filter(const Queue& queue, const detail::DiffusionStep& op, const ConstView& input,
            const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { gradients::diffuse<decltype(zero)>(queue, op, input, output); });
}

void scan_gradient(const Queue& queue, const detail::Scan& scan, const ConstView& slab) {
  double* const sums = static_cast<double*>(scan.cells) + (scan.part.begin - scan.volume.begin).z;
  visit_real_type(slab.type, [&](auto zero) {
    gradients::sum_squared_gradient<decltype(zero)>(queue, scan.scale, slab, scan.part, sums);
  });
}

void conclude_gradient(const Queue& queue, const detail::Scan& scan) {
  const gradients::MeanSquare mean = gradients::mean_over(scan.volume, scan.cells);
  Launcher(queue, gradients::sum_runs, kLanes)(1, mean.values, mean.count, mean.factor,
                                               scan.reading->values.data());
}

}  // namespace volfilt::gpu
