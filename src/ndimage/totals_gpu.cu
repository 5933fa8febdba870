// A thread walks down a column, and hands in its totals when the row of the table changes. Threads
// take turns among copies of the table, so that few atomics queue at one cell.

#include "block/warp.cuh"
#include "kernels/launch.cuh"
#include "ndimage/kernels.h"
#include "runtime/arrays.h"

namespace volfilt::ndimage {
namespace {

using namespace gpu;
using Key = unsigned long long;

constexpr int kThreads = 256;
constexpr int kAtOnce = 8;
constexpr int kRowsPerThread = 64;
constexpr Key kSign = Key{1} << 63;

/// It rises with the value, from above 0.
__device__ Key key_of(double value) {
  const auto bits = static_cast<Key>(__double_as_longlong(value));
  return (bits & kSign) != 0 ? ~bits : bits | kSign;
}

template <class Each>
__device__ double value_in(Key cell) {
  if (cell == 0) return Each::kNothing;
  const bool is_plain = Each::kNothing == 0;
  return __longlong_as_double(static_cast<long long>(is_plain              ? cell
                                                     : (cell & kSign) != 0 ? cell & ~kSign
                                                                           : ~cell));
}

template <class Each>
__device__ void hand_in(const typename Each::Cells& totals, Key* cells) {
#pragma unroll
  for (int i = 0; i < Each::kColumns; ++i) {
    if (Each::kNothing == 0) {
      atomicAdd(reinterpret_cast<double*>(cells + i), totals[i]);
    } else if (totals[i] > Each::kNothing && key_of(totals[i]) > __ldcg(cells + i)) {
      atomicMax(cells + i, key_of(totals[i]));
    }
  }
}

/// The first `count` of a column, from `first` on.
__device__ void load_column(const ConstView& view, int3 first, int count,
                            double (&values)[kAtOnce]) {
  visit_type(view.type, [&](auto zero) {
    const auto* const voxel = view.at<decltype(zero)>({first.x, first.y, first.z});
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i)
      values[i] = i < count ? static_cast<double>(__ldg(voxel + i * view.row_pitch)) : 0;
  });
}

template <class Each>
__global__ void __launch_bounds__(kThreads)
    total_columns(const __grid_constant__ Totals::Bound op,
                  const __grid_constant__ ConstView labels, const Tiling tiling, const int copies,
                  Key* tables) {
  const int rows = op.rows.count * op.bins;
  const unsigned own_copy = (blockIdx.x * kThreads + threadIdx.x) % copies;
  Key* const table = tables + std::int64_t{own_copy} * rows * Each::kColumns;
  int3 at = tiling.corner();
  at.x += static_cast<int>(threadIdx.x);
  if (at.x >= labels.box.size.x) return;

  int held = rows;
  typename Each::Cells totals{};
  const auto flush = [&] {
    if (held != rows) hand_in<Each>(totals, table + held * Each::kColumns);
  };
  const int end = min(at.y + tiling.tile.y, static_cast<int>(labels.box.size.y));
  for (; at.y < end; at.y += kAtOnce) {
    double names[kAtOnce];
    double values[kAtOnce] = {};
    load_column(labels, at, end - at.y, names);
    if (Each::kReadsValues) load_column(op.values, at, end - at.y, values);
#pragma unroll
    for (int i = 0; i < kAtOnce; ++i) {
      const int label_row = op.rows.of(names[i]);
      if (at.y + i >= end || label_row == op.rows.count) continue;
      const int row = Each::row_of(op, label_row, values[i]);
      if (row != held) {
        flush();
        held = row;
#pragma unroll
        for (int n = 0; n < Each::kColumns; ++n) totals[n] = Each::kNothing;
      }
      const auto share = Each::of(op, label_row, values[i], at.x, at.y + i, at.z);
#pragma unroll
      for (int n = 0; n < Each::kColumns; ++n) totals[n] = Each::merged(totals[n], share[n]);
    }
  }
  flush();
}

/// A warp makes a cell.
template <class Each>
__global__ void __launch_bounds__(kThreads)
    merge_copies(const Key* tables, const int copies, const int cells, double* output) {
  const int cell = static_cast<int>(blockIdx.x * (kThreads / kLanes) + threadIdx.x / kLanes);
  if (cell >= cells) return;
  double total = Each::kNothing;
  for (int copy = own_lane(); copy < copies; copy += kLanes)
    total = Each::merged(total, value_in<Each>(tables[std::int64_t{copy} * cells + cell]));
  total = warp_merge(total, [](double a, double b) { return Each::merged(a, b); });
  if (own_lane() == 0) output[cell] = total;
}

}  // namespace

void on_gpu(const Queue& queue, const Totals::Bound& op, const ConstView& input,
            const View& output) {
  constexpr int kUsualCells = 1 << 19;
  constexpr int kMostCopies = 2048;
  const auto cells = static_cast<int>(output.box.voxels());
  const int copies = std::clamp(kUsualCells / cells, 1, kMostCopies);
  const auto tables = allocate_zeros<Key>(queue, std::int64_t{copies} * cells);
  const Tiling tiling(to_int3(input.box.size), {kThreads, kRowsPerThread, 1});
  visit_share(op.of, [&](auto each) {
    using Each = decltype(each);
    Launcher(queue, total_columns<Each>, kThreads)(tiling.blocks(), op, input, tiling, copies,
                                                   tables.get());
    Launcher(queue, merge_copies<Each>, kThreads)(divide_up(cells, kThreads / kLanes), tables.get(),
                                                  copies, cells, static_cast<double*>(output.data));
  });
}

}  // namespace volfilt::ndimage
