#pragma once

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "block/tuning.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// A filter along y with any number of taps, and along z by exchanging the two axes. Each launch
// takes one section of the taps and adds to the output, so shared memory sets no limit.
namespace volfilt::gpu::column {

/// A thread makes `RunsPerThread` runs down a column.
template <class In, class ThreadsAcross, class ThreadsDown, class RunsPerThread, class MinBlocks>
struct Tuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kWidth = ThreadsAcross::kThreadsAcross;
  static constexpr int kGroups = ThreadsDown::kThreadsDown;
  static constexpr int kRuns = kGroups * RunsPerThread::kRunsPerThread;
  static constexpr int kHeight = kRuns * kRun<Value>;
  static constexpr int kThreads = kWidth * kGroups;
  static constexpr int kMinBlocks = MinBlocks::kMinBlocks;

  static constexpr int2 tile(int taps) { return {kWidth, kHeight + taps - 1}; }
  static constexpr int shared_bytes(int taps) {
    return kWidth * (kHeight + round_up(taps, kVector<Value>)) * sizeof(Value);
  }
};

template <class T>
struct Section {
  T weights[kMaxTapsInOneSum];
  int taps;
  int offset;  ///< From an output to the row that the first weight reads.
  bool adds;   ///< Whether the output holds the sum of earlier sections.
};

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_column(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                     const Tiling tiling, const __grid_constant__ Section<T> section) {
  if (!Shape::Input::kCompiled) return;
  T* const tile = shared_memory<T>();
  const int3 corner = tiling.corner();
  const int height = min(Shape::kHeight, target.size.y - corner.y);

  // Load.
  TileLoader<typename Shape::Input, Shape::kThreads> loader(source, tile, Shape::tile(section.taps),
                                                            target.origin.x + corner.x,
                                                            target.size.x - corner.x);
  loader.request(target.origin.y + corner.y + section.offset, target.origin.z + corner.z,
                 height + section.taps - 1);
  loader.await();

  const int x = static_cast<int>(threadIdx.x % Shape::kWidth);
#pragma unroll 1
  for (int runs_done = 0; runs_done < Shape::kRuns; runs_done += Shape::kGroups) {
    const int y = (runs_done + static_cast<int>(threadIdx.x / Shape::kWidth)) * kRun<T>;
    const int rows_inside = corner.x + x < target.size.x ? height - y : 0;
    if (!any_in_warp(rows_inside > 0)) break;

    // Compute.
    T sums[kRun<T>] = {};
    correlate(sums, ColumnReader<T, Shape::kWidth>{tile + y * Shape::kWidth + x}, section.weights,
              0, section.taps);

    // Store.
    T* const output = target.at(corner.x + x, corner.y + y, corner.z);
    if (section.adds) {
#pragma unroll
      for (int i = 0; i < kRun<T>; ++i) {
        if (i < rows_inside) sums[i] += output[i * target.row_pitch];
      }
    }
    stream_column_out(sums, rows_inside, output, target.row_pitch);
  }
}

/// Filters along `axis`, which is y or z, and leaves the others alone.
template <class Shape>
void launch(const Queue& queue, const Separable& op, int axis, ConstView input, View output) {
  using T = typename Shape::Value;
  if (axis == 2) {
    input = input.turned();
    output = output.turned();
  }
  const std::vector<T> weights = detail::correlation_weights<T>(op.taps[axis]);
  const int taps = static_cast<int>(weights.size());
  const int section_taps = divide_up(taps, divide_up(taps, kMaxTapsInOneSum));
  const Target<T> target = target_of<T>(output, input);
  const Tiling tiling(target.size, {Shape::kWidth, Shape::kHeight, 1});

  for (int first = 0; first < taps; first += section_taps) {
    Section<T> section{
        {}, std::min(section_taps, taps - first), first - detail::reach_before(taps), first > 0};
    std::copy_n(weights.begin() + first, section.taps, section.weights);
    const Launcher launcher(queue, separable_column<Shape>, Shape::kThreads,
                            Shape::shared_bytes(section.taps));
    launcher(tiling.blocks(), Shape::Input::of(input, op.boundary, Shape::tile(section.taps)),
             target, tiling, section);
  }
}

}  // namespace volfilt::gpu::column
