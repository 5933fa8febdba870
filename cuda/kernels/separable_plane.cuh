#pragma once

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "block/tuning.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// A filter along x and y in one pass, for taps too many for the fused kernel. A block owns a strip
// of one slice and marches down it, keeping rows that are filtered along x in a ring.
namespace volfilt::gpu::plane {

/// In each step a thread makes one run along x, and then one run along y.
template <class In, class RunsAcross, class RunsDown, class MinBlocks>
struct Tuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kWidth = RunsAcross::kRunsAcross * kRun<Value>;
  static constexpr int kRunsDown = RunsDown::kRunsDown;
  static constexpr int kStepRows = kRunsDown * kRun<Value>;
  static constexpr int kThreads = kWidth * kRunsDown;
  static constexpr int kMinBlocks = MinBlocks::kMinBlocks;
  static constexpr int kRingPitch = staggered_pitch<Value>(kWidth);
  static_assert(kWidth % 32 == 0, "a warp must make runs of one height along y");
};

template <class T>
struct Weights {
  T x[kMaxTapsInOneSum + kVector<T>];  ///< After those skipped to start the tile on a vector.
  T y[kMaxTapsInOneSum];
};

/// What the numbers of taps make of a block's shared memory.
template <class Shape, class T = typename Shape::Value>
struct Layout {
  int apron;    ///< Columns before the strip, a multiple of the vector.
  int x_first;  ///< The weights along x are those from here
  int x_last;   ///< up to here.
  int y_taps;
  int tile_pitch;
  int lag;  ///< How many runs the outputs trail the rows that have been filtered along x.
  int ring_runs;

  explicit Layout(const Separable& op)
      : apron(round_up(detail::reach_before<int>(op.taps[0].size()), kVector<T>)),
        x_first(apron - detail::reach_before<int>(op.taps[0].size())),
        x_last(x_first + static_cast<int>(op.taps[0].size())),
        y_taps(static_cast<int>(op.taps[1].size())),
        tile_pitch(staggered_pitch<T>(Shape::kWidth + x_last)),
        lag(divide_up(y_taps - 1, kRun<T>)),
        ring_runs(Shape::kRunsDown + lag) {}

  constexpr int2 tile() const { return {tile_pitch, Shape::kStepRows}; }
  constexpr int tile_values() const { return tile_pitch * Shape::kStepRows; }
  constexpr int shared_bytes() const {
    return (tile_values() + ring_runs * kRun<T> * Shape::kRingPitch) * sizeof(T);
  }

  /// A place in the ring, from one that is less than a turn too far.
  constexpr int in_ring(int run) const { return run < ring_runs ? run : run - ring_runs; }
};

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_plane(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                    const Tiling tiling, const Layout<Shape> layout,
                    const __grid_constant__ Weights<T> weights) {
  if (!Shape::Input::kCompiled) return;
  T* const tile = shared_memory<T>();
  T* const ring = tile + layout.tile_values();

  const int3 corner = tiling.corner();
  const int height = min(tiling.tile.y, target.size.y - corner.y);
  const int rows = height + layout.y_taps - 1;
  TileLoader<typename Shape::Input, Shape::kThreads> loader(
      source, tile, layout.tile(), target.origin.x + corner.x - layout.apron,
      min(Shape::kWidth, target.size.x - corner.x) + layout.x_last - 1);
  const auto request_rows = [&](int first) {
    loader.request(target.origin.y + corner.y - detail::reach_before(layout.y_taps) + first,
                   target.origin.z + corner.z, min(Shape::kStepRows, rows - first));
  };
  request_rows(0);

  // Along x, consecutive threads go down the rows, whose pitch staggers the banks.
  const int row = static_cast<int>(threadIdx.x % Shape::kStepRows);
  const int column = static_cast<int>(threadIdx.x / Shape::kStepRows) * kRun<T>;
  const int x = static_cast<int>(threadIdx.x % Shape::kWidth);
  const int run = static_cast<int>(threadIdx.x / Shape::kWidth);

  int head = 0;  // Where this step's rows start in the ring.
  for (int first = 0; first < height + layout.lag * kRun<T>; first += Shape::kStepRows) {
    // Along x, into the ring.
    if (first < rows) {
      loader.await();
    } else {
      __syncthreads();
    }
    if (any_in_warp(first + row < rows)) {
      T sums[kRun<T>] = {};
      correlate(sums, RowReader<T>{tile + row * layout.tile_pitch + column}, weights.x,
                layout.x_first, layout.x_last);
      const int ring_row = layout.in_ring(head + row / kRun<T>) * kRun<T> + row % kRun<T>;
#pragma unroll
      for (int i = 0; i < kRun<T>; i += kVector<T>) {
        store_vector(sums + i, ring + ring_row * Shape::kRingPitch + column + i);
      }
    }
    __syncthreads();
    if (first + Shape::kStepRows < rows) request_rows(first + Shape::kStepRows);

    // Along y, from the oldest rows in the ring, which are those that the next step replaces.
    head = layout.in_ring(head + Shape::kRunsDown);
    const int y = first + (run - layout.lag) * kRun<T>;
    const int rows_inside = y >= 0 && corner.x + x < target.size.x ? height - y : 0;
    if (any_in_warp(rows_inside > 0)) {
      T sums[kRun<T>] = {};
      correlate(
          sums,
          RingReader<T, Shape::kRingPitch>(ring + x, layout.in_ring(head + run), layout.ring_runs),
          weights.y, 0, layout.y_taps);
      stream_column_out(sums, rows_inside, target.at(corner.x + x, corner.y + y, corner.z),
                        target.row_pitch);
    }
  }
}

/// Filters along x and y, and leaves z alone.
template <class Shape>
void launch(const Queue& queue, const Separable& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  const Layout<Shape> layout(op);
  Weights<T> weights{};
  std::copy(op.taps[0].rbegin(), op.taps[0].rend(), weights.x + layout.x_first);
  std::copy(op.taps[1].rbegin(), op.taps[1].rend(), weights.y);

  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, separable_plane<Shape>, Shape::kThreads, layout.shared_bytes());
  const std::int64_t strips = Tiling(target.size, {Shape::kWidth, target.size.y, 1}).blocks();
  const int runs =
      launcher.march_length(strips, divide_up(target.size.y, kRun<T>), layout.ring_runs);
  const Tiling tiling(target.size, {Shape::kWidth, runs * kRun<T>, 1});
  launcher(tiling.blocks(), Shape::Input::of(input, op.boundary, layout.tile()), target, tiling,
           layout, weights);
}

}  // namespace volfilt::gpu::plane
