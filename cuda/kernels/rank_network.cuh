#pragma once

#include "block/keys.cuh"
#include "block/networks.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/rank.h"

// Any rank under any shape of a few voxels. A thread loads its window through the cache, and sorts
// it in registers.
namespace volfilt::gpu::rank_network {

constexpr int3 kTile{32, 4, 1};
constexpr int kThreads = kTile.x * kTile.y;

template <int Capacity>
struct Window {
  int3 offsets[Capacity];
  int count;
  int rank;
};

template <class Key, int Capacity>
__global__ void __launch_bounds__(kThreads)
    sort_windows(const __grid_constant__ Keyed<Key> volumes,
                 const __grid_constant__ Window<Capacity> window, const Tiling tiling) {
  int3 voxel = tiling.corner();
  voxel.x += static_cast<int>(threadIdx.x % kTile.x);
  voxel.y += static_cast<int>(threadIdx.x / kTile.x);
  if (!volumes.target.contains(voxel)) return;

  // Through shared memory, so that the loop need not be unrolled for each type.
  __shared__ Key loaded[Capacity][kThreads];
  volumes.with_loader([&](auto key_at) {
#pragma unroll 4
    for (int i = 0; i < window.count; ++i) {
      const int3 offset = window.offsets[i];
      loaded[i][threadIdx.x] =
          key_at(volumes.near(voxel.x + offset.x, voxel.y + offset.y, voxel.z + offset.z));
    }
  });
  Values<Key, Capacity> keys;
#pragma unroll
  for (int i = 0; i < Capacity; ++i)
    keys.at[i] = i < window.count ? loaded[i][threadIdx.x] : KeyCoder<Key>::kHighest;
  keys = sorted(keys);
#pragma unroll
  for (int i = 0; i < Capacity; ++i) loaded[i][threadIdx.x] = keys.at[i];
  volumes.store(loaded[window.rank][threadIdx.x], voxel);
}

template <class Key, int Capacity>
void launch(const Queue& queue, const detail::Rank& op, const ConstView& input,
            const View& output) {
  Window<Capacity> window{{}, 0, static_cast<int>(op.rank)};
  for (const Index3 offset : op.offsets()) window.offsets[window.count++] = to_int3(offset);
  const Tiling tiling(to_int3(output.box.size), kTile);
  Launcher(queue, sort_windows<Key, Capacity>, kThreads)(
      tiling.blocks(), {input, output, Order::NanLast}, window, tiling);
}

}  // namespace volfilt::gpu::rank_network
