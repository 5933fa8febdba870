#pragma once

#include "kernels/gradient_sums.cuh"
#include "kernels/primitives.h"

// An iteration of the diffusion that the gradient steers.
namespace volfilt::gpu::gradients {

template <class T>
using DiffusionTuning =
    stencil::Tuning<T, Tile<kLanes * kVector<T>, 16>, RowsPerThread<2>, Stages<3>, MinBlocks<2>>;

/// One warp does the divisions in float64, so that no thread of the iteration must.
template <class T>
__global__ void __launch_bounds__(kLanes)
    make_update(const MeanSquare mean, const PerAxis scale, double time_step, double conductance,
                detail::DiffusionUpdate<T>* update) {
  const double typical =
      std::sqrt(sum_of_run(mean.values + blockIdx.y * mean.count, mean.count) * mean.factor);
  if (threadIdx.x == 0)
    update[blockIdx.y] = detail::DiffusionUpdate<T>::make(scale, time_step, conductance, typical);
}

template <class T>
struct UpdateMaker {
  detail::DiffusionUpdate<T> known;
  const detail::DiffusionUpdate<T>* measured;  ///< If not null, it replaces `known`.

  __device__ detail::DiffusionUpdate<T> operator()() const {
    return measured != nullptr ? measured[blockIdx.y] : known;
  }
};

/// The update for the gradient that has been measured, or else for that of `input`.
template <class T>
std::shared_ptr<detail::DiffusionUpdate<T>> measured_update(const Queue& queue,
                                                            const detail::DiffusionStep& step,
                                                            const ConstView& input) {
  const Diffusion& op = step.settings;
  std::shared_ptr<double> slice_sums;
  MeanSquare mean{};
  if (step.mean_square_gradient != nullptr) {  // Only in slabs, which are of one frame.
    mean = {step.mean_square_gradient->values.data(), 1, 1};
  } else {
    slice_sums = allocate_array<double>(queue, queue.frames() * input.box.size.z);
    sum_squared_gradient<T>(queue, op.scale, input, input.box, slice_sums.get());
    mean = mean_over(input.box, slice_sums.get());
  }
  auto update = allocate_array<detail::DiffusionUpdate<T>>(queue, queue.frames());
  Launcher(queue, make_update<T>, kLanes)(1, mean, op.scale, op.time_step, op.conductance,
                                          update.get());
  return update;
}

template <class T>
void diffuse(const Queue& queue, const detail::DiffusionStep& step, const ConstView& input,
             const View& output) {
  using Update = detail::DiffusionUpdate<T>;
  const Diffusion& op = step.settings;
  const std::shared_ptr<Update> measured =
      op.typical_gradient ? nullptr : measured_update<T>(queue, step, input);
  const UpdateMaker<T> maker{
      Update::make(op.scale, op.time_step, op.conductance, op.typical_gradient.value_or(0)),
      measured.get()};
  stencil::run<DiffusionTuning<T>>(queue, Boundary::Clamp, input, output,
                                   stencil::Store<UpdateMaker<T>>{maker});
}

}  // namespace volfilt::gpu::gradients
