#pragma once

#include "block/window.cuh"
#include "kernels/launch.cuh"

namespace volfilt::gpu {

template <class T, class Formula>
__global__ void __launch_bounds__(kWindowThreads)
    window_filter(const __grid_constant__ Source<T> source, const Target<T> target,
                  const Tiling tiling, const __grid_constant__ Formula formula) {
  const int3 voxel = own_voxel(tiling);
  if (!target.contains(voxel)) return;
  *target.at(voxel.x, voxel.y, voxel.z) = formula(Window<T>(source, target, voxel));
}

/// Makes each voxel as `formula(window)`.
template <class T, class Formula>
void filter_windows(const Queue& queue, const Formula& formula, const ConstView& input,
                    const View& output) {
  const Target<T> target = target_of<T>(output, input);
  const Tiling tiling(target.size, kWindowBlock);
  Launcher(queue, window_filter<T, Formula>, kWindowThreads)(
      tiling.blocks(), Source<T>::of(input, Boundary::Clamp), target, tiling, formula);
}

}  // namespace volfilt::gpu
