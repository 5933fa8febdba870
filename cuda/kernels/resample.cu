#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/warp_voxel.h"

namespace volfilt::gpu {
namespace {

/// A thread makes a few voxels along z, so that their loads are in flight together. Plain loads are
/// quicker here than a texture, whose own interpolation is too coarse.
constexpr int3 kWarpTile{32, 8, 4};
constexpr int kWarpThreads = kWarpTile.x * kWarpTile.y;

template <class T, class F, bool OnFieldGrid>
__global__ void __launch_bounds__(kWarpThreads, OnFieldGrid ? 4 : 2)
    warp_voxels(const __grid_constant__ detail::WarpVoxel<T, F> warp, const Index3 begin,
                const Target<T> target, const Tiling tiling) {
  constexpr int kAcross = kWarpTile.x;
  constexpr int kCount = kWarpTile.z;
  int3 first = tiling.corner();
  first.x += static_cast<int>(threadIdx.x % kAcross);
  first.y += static_cast<int>(threadIdx.x / kAcross);
  if (!target.contains(first)) return;
  const auto voxel = [&](int i) {
    return begin + Index3{first.x, first.y, min(first.z + i, target.size.z - 1)};
  };

  decltype(warp.template vector<OnFieldGrid>({})) vectors[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) vectors[i] = warp.template vector<OnFieldGrid>(voxel(i));
  T values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = warp.sample(warp.position(voxel(i), vectors[i]));
  stream_column_out(values, target.size.z - first.z, target.at(first.x, first.y, first.z),
                    target.slice_pitch);
}

}  // namespace

void filter(const Queue& queue, const Warp& op, const ConstView& input, const View& output) {
  const Tiling tiling(to_int3(output.box.size), kWarpTile);
  visit_real_type(input.type, [&](auto voxel) {
    visit_real_type(op.field.samples.view.type, [&](auto component) {
      using T = decltype(voxel);
      using F = decltype(component);
      const detail::WarpVoxel<T, F> warp(op, input, output.box);
      const auto kernel =
          warp.is_on_field_grid() ? warp_voxels<T, F, true> : warp_voxels<T, F, false>;
      Launcher(queue, kernel, kWarpThreads)(tiling.blocks(), warp, output.box.begin,
                                            target_of<T>(output, input), tiling);
    });
  });
}

}  // namespace volfilt::gpu
