#pragma once

#include "block/column_sampler.cuh"
#include "block/memory.cuh"
#include "kernels/launch.cuh"

// Nearest voxels and labels under a diagonal map. The few inputs that neighbouring outputs share
// come through the cache.
namespace volfilt::gpu {

struct Columns {
  static constexpr int kThreadsAcross = 64;
  static constexpr int kThreadsDown = 4;
  static constexpr int kThreads = kThreadsAcross * kThreadsDown;
  static constexpr int kRows = 4;
  static constexpr int kMarch = 32;
};

template <class Interpolant, class Tuning>
__global__ void __launch_bounds__(Tuning::kThreads)
    march_columns(const __grid_constant__ detail::Sampler<Interpolant> sampler,
                  const __grid_constant__ AffineMap map,
                  const Target<typename Interpolant::Value> target, const Tiling tiling) {
  __shared__ detail::AxisTaps<Interpolant> slices[Tuning::kMarch];
  const int thread = static_cast<int>(threadIdx.x);
  int3 first = tiling.corner();
  const int count = min(tiling.tile.z, target.size.z - first.z);
  const int step = map.rows[2][2] < 0 ? -1 : 1;  // So that it ascends in the input.
  if (step < 0) first.z += count - 1;
  if (thread < count)
    slices[thread] = sampler.taps(map, target.origin.z + first.z + step * thread, 2);
  __syncthreads();

  first.x += thread % Tuning::kThreadsAcross;
  first.y += thread / Tuning::kThreadsAcross * Tuning::kRows;
  if (!target.contains(first)) return;
  ColumnSampler<Interpolant, Tuning::kRows> column(sampler, map, target.origin.x + first.x,
                                                   target.origin.y + first.y,
                                                   target.origin.y + target.size.y - 1);
  auto* result = target.at(first.x, first.y, first.z);
  for (int i = 0; i < count; ++i, result += step * target.slice_pitch) {
    const detail::AxisTaps<Interpolant> z = slices[i];
    column.advance_to(z);
    typename Interpolant::Value values[Tuning::kRows];
#pragma unroll
    for (int row = 0; row < Tuning::kRows; ++row) values[row] = column.value(row, z);
    stream_column_out(values, target.size.y - first.y, result, target.row_pitch);
  }
}

template <class Interpolant, class Tuning = Columns>
void sample_columns(const Queue& queue, const detail::Sampler<Interpolant>& sampler,
                    const AffineMap& map, const Target<typename Interpolant::Value>& target) {
  const Tiling tiling(
      target.size, {Tuning::kThreadsAcross, Tuning::kThreadsDown * Tuning::kRows, Tuning::kMarch});
  Launcher(queue, march_columns<Interpolant, Tuning>, Tuning::kThreads)(tiling.blocks(), sampler,
                                                                        map, target, tiling);
}

}  // namespace volfilt::gpu
