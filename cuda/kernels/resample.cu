// Kernels in which each output takes a value from elsewhere in the input.

#include "block/memory.cuh"
#include "block/window.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/warp_voxel.h"

namespace volfilt::gpu {
namespace {

/// Each thread makes several voxels, so that their loads of the field are in flight together.
constexpr int kWarpVoxelsPerThread = 2;

template <class T, class F>
__global__ void __launch_bounds__(kWindowThreads, 4)
    warp_voxels(const __grid_constant__ detail::WarpVoxel<T, F> warp, const Index3 begin,
                const Target<T> target, const Tiling tiling) {
  constexpr int kStep = kWindowBlock.z;
  const int3 first = own_voxel(tiling);
  if (!target.contains(first)) return;

  PerAxis positions[kWarpVoxelsPerThread];
#pragma unroll
  for (int i = 0; i < kWarpVoxelsPerThread; ++i) {
    positions[i] = warp.position(
        begin + Index3{first.x, first.y, min(first.z + i * kStep, target.size.z - 1)});
  }
#pragma unroll
  for (int i = 0; i < kWarpVoxelsPerThread; ++i) {
    const T value = warp.sample(positions[i]);
    const int z = first.z + i * kStep;
    if (z < target.size.z) stream_out(value, target.at(first.x, first.y, z));
  }
}

template <class T>
__global__ void __launch_bounds__(kWindowThreads)
    pad_voxels(const Source<T> source, const Target<T> target, const Tiling tiling) {
  const int3 voxel = own_voxel(tiling);
  if (!target.contains(voxel)) return;
  const int x = source.column(target.origin.x + voxel.x);
  const int y = source.row(target.origin.y + voxel.y);
  const int z = source.slice(target.origin.z + voxel.z);
  *target.at(voxel.x, voxel.y, voxel.z) = (x | y | z) < 0 ? 0 : *source.at(x, y, z);
}

}  // namespace

void filter(const Queue& queue, const Warp& op, const ConstView& input, const View& output) {
  const Tiling tiling(to_int3(output.box.size),
                      {kWindowBlock.x, kWindowBlock.y, kWindowBlock.z * kWarpVoxelsPerThread});
  visit_real_type(input.type, [&](auto voxel) {
    visit_real_type(op.field.samples.view.type, [&](auto component) {
      using T = decltype(voxel);
      using F = decltype(component);
      Launcher(queue, warp_voxels<T, F>, kWindowThreads)(tiling.blocks(), {op, input, output.box},
                                                         output.box.begin,
                                                         target_of<T>(output, input), tiling);
    });
  });
}

void filter(const Queue& queue, const detail::Pad& op, const ConstView& input, const View& output) {
  const Tiling tiling(to_int3(output.box.size), kWindowBlock);
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    Launcher(queue, pad_voxels<T>, kWindowThreads)(
        tiling.blocks(), Source<T>::of(input, op.boundary), target_of<T>(output, input), tiling);
  });
}

}  // namespace volfilt::gpu
