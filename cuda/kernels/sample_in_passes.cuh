#pragma once

#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/sampler.h"

// Real interpolation under a diagonal map. A block marches along z with an x-y tile. It
// interpolates each slice's rows along x into shared memory, and from there along y into a window
// of planes in registers. So enlarging is bound by its stores.
namespace volfilt::gpu {

template <class Interpolant>
struct Passes {
  static constexpr int kWarps = 4;
  static constexpr int kRowsPerThread = 2;
  static constexpr int kRowsInFlight = Interpolant::kTaps == 2 ? 6 : 4;
  static constexpr int kMarch = Interpolant::kTaps == 2 ? 32 : 64;  ///< At most.
  static constexpr int kMinBlocks =
      (10 - Interpolant::kTaps) * sizeof(float) / sizeof(typename Interpolant::Value);
};

/// The rows of a slice that a tile reads: neighbours, or where the map skips some, `kTaps` for each
/// row of the tile.
struct RowPlan {
  int count;
  bool skips;
};

template <class Interpolant, class Tuning>
__global__ void __launch_bounds__(Tuning::kWarps* kLanes, Tuning::kMinBlocks)
    march_in_passes(const __grid_constant__ detail::Sampler<Interpolant> sampler,
                    const __grid_constant__ AffineMap map, const RowPlan plan,
                    const Target<typename Interpolant::Value> target, const Tiling tiling) {
  using T = typename Interpolant::Value;
  using Taps = detail::AxisTaps<Interpolant>;
  constexpr int kTaps = Interpolant::kTaps;
  constexpr int kColumns = kVector<T>;  // Of a thread, a warp apart.
  constexpr int kRows = Tuning::kRowsPerThread;
  constexpr int kWidth = kColumns * kLanes;
  constexpr int kHeight = kRows * Tuning::kWarps;
  constexpr int kRowsAtOnce = Tuning::kWarps / kColumns;
  __shared__ Taps slices[Tuning::kMarch];
  __shared__ Taps lines[kHeight];
  __shared__ std::int64_t row_offsets[kHeight * kTaps];
  T* const rows = shared_memory<T>();

  const int thread = static_cast<int>(threadIdx.x);
  int3 corner = tiling.corner();
  const int count = min(tiling.tile.z, target.size.z - corner.z);
  const int step = map.rows[2][2] < 0 ? -1 : 1;  // So that it ascends in the input.
  if (step < 0) corner.z += count - 1;
  const auto taps_at = [&](int axis, int origin, int index, int size) {
    return sampler.taps(map, origin + min(index, size - 1), axis);
  };
  if (thread < count)
    slices[thread] = taps_at(2, target.origin.z, corner.z + step * thread, target.size.z);
  if (thread < kHeight)
    lines[thread] = taps_at(1, target.origin.y, corner.y + thread, target.size.y);
  __syncthreads();

  int top = sampler.last[1];
  for (const Taps& line : lines) top = line.inside ? min(top, line.first) : top;
  if (thread < plan.count) {
    const int row = plan.skips ? lines[thread / kTaps].first + thread % kTaps : top + thread;
    row_offsets[thread] = sampler.clamped(row, 1) * sampler.row_pitch;
  }

  const Taps x = taps_at(0, target.origin.x, corner.x + thread % kWidth, target.size.x);
  const T* columns[kTaps];
#pragma unroll
  for (int i = 0; i < kTaps; ++i)
    columns[i] = sampler.first_voxel() + sampler.clamped(x.first + i, 0);
  const auto along_x = [&](int slice) {
    const std::int64_t slice_offset = sampler.clamped(slice, 2) * sampler.slice_pitch;
    for (int first = thread / kWidth; first < plan.count;
         first += kRowsAtOnce * Tuning::kRowsInFlight) {
      typename Interpolant::Values values[Tuning::kRowsInFlight];
#pragma unroll
      for (int n = 0; n < Tuning::kRowsInFlight; ++n) {
        const std::int64_t offset =
            slice_offset + row_offsets[min(first + n * kRowsAtOnce, plan.count - 1)];
#pragma unroll
        for (int i = 0; i < kTaps; ++i) values[n][i] = __ldg(columns[i] + offset);
      }
#pragma unroll
      for (int n = 0; n < Tuning::kRowsInFlight; ++n) {
        const int row = first + n * kRowsAtOnce;
        if (row < plan.count)
          rows[row * kWidth + thread % kWidth] = Interpolant::along(x.weights, values[n]);
      }
    }
  };

  const int2 own{thread % kLanes, thread / kLanes * kRows};
  typename Interpolant::Values planes[kRows][kColumns] = {};
  const auto along_y = [&] {
#pragma unroll
    for (int r = 0; r < kRows; ++r) {
      const Taps y = lines[own.y + r];
      const int first = plan.skips ? (own.y + r) * kTaps : y.inside ? y.first - top : 0;
#pragma unroll
      for (int c = 0; c < kColumns; ++c) {
        typename Interpolant::Values values;
#pragma unroll
        for (int j = 0; j < kTaps; ++j) values[j] = rows[(first + j) * kWidth + own.x + c * kLanes];
#pragma unroll
        for (int k = 1; k < kTaps; ++k) planes[r][c][k - 1] = planes[r][c][k];
        planes[r][c][kTaps - 1] = Interpolant::along(y.weights, values);
      }
    }
  };

  // A bit for each of the thread's outputs in a slice.
  unsigned wanted = 0;
  unsigned inside = 0;
#pragma unroll
  for (int i = 0; i < kRows * kColumns; ++i) {
    const int3 voxel{corner.x + own.x + i % kColumns * kLanes, corner.y + own.y + i / kColumns, 0};
    wanted |= target.contains(voxel) << i;
    inside |= (lines[own.y + i / kColumns].inside &&
               taps_at(0, target.origin.x, voxel.x, target.size.x).inside)
              << i;
  }
  const bool is_plain = (wanted & inside) == (1U << kRows * kColumns) - 1;

  T* result = target.at(corner.x + own.x, corner.y + own.y, corner.z);
  int unread = INT_MIN;  // The first slice that is not among the planes.
  for (int n = 0; n < count; ++n, result += step * target.slice_pitch) {
    const Taps z = slices[n];
    for (unread = z.inside ? max(unread, z.first) : unread; z.inside && unread < z.first + kTaps;
         ++unread) {
      __syncthreads();
      along_x(unread);
      __syncthreads();
      along_y();
    }
    const auto store = [&](unsigned which, unsigned interpolated) {
#pragma unroll
      for (int i = 0; i < kRows * kColumns; ++i) {
        const T value = Interpolant::along(z.weights, planes[i / kColumns][i % kColumns]);
        if ((which >> i & 1) == 0) continue;
        stream_out((interpolated >> i & 1) != 0 ? value : sampler.fill,
                   result + i / kColumns * target.row_pitch + i % kColumns * kLanes);
      }
    };
    // The common case gets code of its own, with no tests in it.
    if (is_plain && z.inside) {
      store(~0U, ~0U);
    } else {
      store(wanted, z.inside ? inside : 0);
    }
  }
}

template <class Interpolant, class Tuning = Passes<Interpolant>>
void sample_in_passes(const Queue& queue, const detail::Sampler<Interpolant>& sampler,
                      const AffineMap& map, const Target<typename Interpolant::Value>& target) {
  using T = typename Interpolant::Value;
  constexpr int2 kTile{kVector<T> * kLanes, Tuning::kRowsPerThread * Tuning::kWarps};
  constexpr int kMostRows = kTile.y * Interpolant::kTaps;
  constexpr double kRounding = 1e-6;
  const double neighbours =
      std::floor(std::abs(map.rows[1][1]) * (kTile.y - 1) + kRounding) + 1 + Interpolant::kTaps;
  const RowPlan plan{static_cast<int>(std::fmin(neighbours, kMostRows)), neighbours > kMostRows};
  const Launcher launch(queue, march_in_passes<Interpolant, Tuning>, Tuning::kWarps * kLanes,
                        plan.count * kTile.x * int{sizeof(T)});
  const int march = launch.march_along_z(target.size, kTile, Interpolant::kTaps).tile.z;
  const Tiling tiling(target.size, {kTile.x, kTile.y, std::min(march, Tuning::kMarch)});
  launch(tiling.blocks(), sampler, map, plan, target, tiling);
}

}  // namespace volfilt::gpu
