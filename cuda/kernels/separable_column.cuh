#pragma once

#include <utility>

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "kernels/launch.cuh"
#include "kernels/weights.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// A filter along y with any number of taps, and along z by exchanging the two axes. Taps are taken
// a section at a time, each with its own tile, so shared memory sets no limit.
namespace volfilt::gpu::column {

/// A thread makes one run down a column.
template <class T, int Width, int RunsDown, int MinBlocks>
struct Tuning {
  using Value = T;
  static constexpr int kWidth = Width;
  static constexpr int kHeight = RunsDown * kRun<T>;
  static constexpr int kThreads = Width * RunsDown;
  static constexpr int kMinBlocks = MinBlocks;

  static constexpr int tile_runs(int taps) {
    return RunsDown + divide_up(std::min(taps, int{kMaxTapsInOneSum}), kRun<T>);
  }
  static constexpr int shared_bytes(int taps) {
    return (kMaxTapsInOneSum + tile_runs(taps) * kRun<T> * Width) * sizeof(T);
  }
};

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_column(const __grid_constant__ Source<T> source, const Target<T> target,
                     const Tiling tiling, const T* weights, const int taps) {
  T* const section_weights = shared_memory<T>();
  T* const tile = section_weights + kMaxTapsInOneSum;

  const int thread = static_cast<int>(threadIdx.x);
  const int3 corner = tiling.corner();
  const int height = min(Shape::kHeight, target.size.y - corner.y);
  const int top = target.origin.y + corner.y - detail::reach_before(taps);
  const TileLoader<T, Shape::kThreads> loader(source, target.origin.x + corner.x, Shape::kWidth,
                                              target.size.x - corner.x, Shape::kWidth);
  const int x = thread % Shape::kWidth;
  const int run = thread / Shape::kWidth;
  const int rows_inside = corner.x + x < target.size.x ? height - run * kRun<T> : 0;

  T totals[kRun<T>] = {};
  for (int first = 0; first < taps; first += kMaxTapsInOneSum) {
    // Load, once the last section's readers are done.
    const int count = min(kMaxTapsInOneSum, taps - first);
    if (first > 0) __syncthreads();
    loader.load_from_row(tile, top + first, target.origin.z + corner.z, height + count - 1);
    if (thread < count) section_weights[thread] = weights[first + thread];
    await_copies();

    // Compute.
    if (rows_inside > 0) {
      T sums[kRun<T>] = {};
      correlate(sums, ColumnReader<T, Shape::kWidth>(tile + x, run, Shape::tile_runs(taps)),
                section_weights, 0, count);
#pragma unroll
      for (int i = 0; i < kRun<T>; ++i) totals[i] += sums[i];
    }
  }

  // Store.
  stream_column_out(totals, rows_inside,
                    target.at(corner.x + x, corner.y + run * kRun<T>, corner.z), target.row_pitch);
}

template <class Void>
BasicView<Void> with_y_and_z_exchanged(BasicView<Void> view) {
  std::swap(view.box.begin.y, view.box.begin.z);
  std::swap(view.box.size.y, view.box.size.z);
  std::swap(view.row_pitch, view.slice_pitch);
  return view;
}

/// Filters along `axis`, which is y or z, and leaves the others alone.
template <class Shape>
void launch(const Queue& queue, const Separable& op, int axis, ConstView input, View output) {
  using T = typename Shape::Value;
  static_assert(Shape::kThreads >= kMaxTapsInOneSum);
  if (axis == 2) {
    input = with_y_and_z_exchanged(input);
    output = with_y_and_z_exchanged(output);
  }
  const int taps = static_cast<int>(op.taps[axis].size());
  const auto weights = send_weights(queue, detail::correlation_weights<T>(op.taps[axis]));
  const Target<T> target = target_of<T>(output, input);
  const Tiling tiling(target.size, {Shape::kWidth, Shape::kHeight, 1});
  const Launcher launcher(queue, separable_column<Shape>, Shape::kThreads,
                          Shape::shared_bytes(taps));
  launcher(tiling.blocks(), source_of<T>(input, op.boundary), target, tiling, weights.get(), taps);
}

}  // namespace volfilt::gpu::column
