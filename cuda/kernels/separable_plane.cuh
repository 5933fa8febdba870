#pragma once

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// A filter along x and y in one pass, for taps too many for the fused kernel. A block owns a strip
// of one slice and marches down it, keeping rows that are filtered along x in a ring.
namespace volfilt::gpu::plane {

/// In each step a thread makes one run along x, and then one run along y.
template <class T, int RunsAcross, int RunsDown, int MinBlocks>
struct Tuning {
  using Value = T;
  static constexpr int kWidth = RunsAcross * kRun<T>;
  static constexpr int kRunsDown = RunsDown;
  static constexpr int kStepRows = RunsDown * kRun<T>;
  static constexpr int kThreads = kWidth * RunsDown;
  static constexpr int kMinBlocks = MinBlocks;
  static constexpr int kRingPitch = staggered_pitch<T>(kWidth);
};

/// Room for the most taps, after the ones skipped to start the tile on a vector.
constexpr int kWeightRoom = kMaxTapsInOneSum + 4;

template <class T>
struct Weights {
  T x[kWeightRoom];
  T y[kWeightRoom];
};

/// What the numbers of taps make of a block's shared memory.
template <class Shape, class T = typename Shape::Value>
struct Layout {
  int apron;    ///< Columns before the strip, a multiple of the vector.
  int x_first;  ///< The weights along x are those from here
  int x_last;   ///< up to here.
  int y_taps;

  constexpr Layout(int x_count, int y_count)
      : apron(round_up(detail::reach_before(x_count), kVector<T>)),
        x_first(apron - detail::reach_before(x_count)),
        x_last(x_first + x_count),
        y_taps(y_count) {}

  constexpr int tile_columns() const { return Shape::kWidth + round_up(x_last - 1, kVector<T>); }
  constexpr int tile_pitch() const { return staggered_pitch<T>(tile_columns() + 1); }
  /// How many runs the outputs trail the rows that have been filtered along x.
  constexpr int lag() const { return divide_up(y_taps - 1, kRun<T>); }
  constexpr int ring_runs() const { return Shape::kRunsDown + lag(); }
  constexpr int ring_values() const { return ring_runs() * kRun<T> * Shape::kRingPitch; }
  constexpr int shared_bytes() const {
    return (2 * kWeightRoom + ring_values() + Shape::kStepRows * tile_pitch()) * sizeof(T);
  }
};

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_plane(const __grid_constant__ Source<T> source, const Target<T> target,
                    const Tiling tiling, const Layout<Shape> layout,
                    const __grid_constant__ Weights<T> weights) {
  T* const x_weights = shared_memory<T>();
  T* const y_weights = x_weights + kWeightRoom;
  T* const ring = y_weights + kWeightRoom;
  T* const tile = ring + layout.ring_values();

  const int thread = static_cast<int>(threadIdx.x);
  const int3 corner = tiling.corner();
  const int height = min(tiling.tile.y, target.size.y - corner.y);
  const int rows = height + layout.y_taps - 1;
  const int top = target.origin.y + corner.y - detail::reach_before(layout.y_taps);
  const TileLoader<T, Shape::kThreads> loader(
      source, target.origin.x + corner.x - layout.apron, layout.tile_columns(),
      target.size.x - corner.x + layout.x_last - 1, layout.tile_pitch());
  const auto request_rows = [&](int first) {
    loader.load_from_row(tile, top + first, target.origin.z + corner.z,
                         min(Shape::kStepRows, rows - first));
  };

  request_rows(0);
  for (int i = thread; i < kWeightRoom; i += Shape::kThreads) {
    x_weights[i] = weights.x[i];
    y_weights[i] = weights.y[i];
  }

  const int runs = divide_up(height, kRun<T>);
  for (int step_run = 0; step_run < runs + layout.lag(); step_run += Shape::kRunsDown) {
    await_copies();

    // Along x, into the ring. Consecutive threads go down the rows, whose pitch staggers the banks.
    const int row = thread % Shape::kStepRows;
    if (step_run * kRun<T> + row < rows) {
      const int column = thread / Shape::kStepRows * kRun<T>;
      T sums[kRun<T>] = {};
      correlate(sums, RowReader<T>{tile + row * layout.tile_pitch() + column}, x_weights,
                layout.x_first, layout.x_last);
      const int ring_row = (step_run * kRun<T> + row) % (layout.ring_runs() * kRun<T>);
#pragma unroll
      for (int i = 0; i < kRun<T>; i += kVector<T>) {
        store_vector(sums + i, ring + ring_row * Shape::kRingPitch + column + i);
      }
    }
    __syncthreads();
    request_rows((step_run + Shape::kRunsDown) * kRun<T>);

    // Along y, for the runs whose rows are all in the ring.
    const int run = step_run + thread / Shape::kWidth - layout.lag();
    const int x = thread % Shape::kWidth;
    if (run >= 0 && run < runs && corner.x + x < target.size.x) {
      T sums[kRun<T>] = {};
      correlate(sums,
                ColumnReader<T, Shape::kRingPitch>(ring + x, run % layout.ring_runs(),
                                                   layout.ring_runs()),
                y_weights, 0, layout.y_taps);
      stream_column_out(sums, height - run * kRun<T>,
                        target.at(corner.x + x, corner.y + run * kRun<T>, corner.z),
                        target.row_pitch);
    }
  }
}

template <class Shape>
Layout<Shape> layout_for(const Separable& op) {
  return {static_cast<int>(op.taps[0].size()), static_cast<int>(op.taps[1].size())};
}

/// Filters along x and y, and leaves z alone.
template <class Shape>
void launch(const Queue& queue, const Separable& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  const Layout<Shape> layout = layout_for<Shape>(op);
  Weights<T> weights{};
  std::copy(op.taps[0].rbegin(), op.taps[0].rend(), weights.x + layout.x_first);
  std::copy(op.taps[1].rbegin(), op.taps[1].rend(), weights.y);

  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, separable_plane<Shape>, Shape::kThreads, layout.shared_bytes());
  const std::int64_t strips = Tiling(target.size, {Shape::kWidth, target.size.y, 1}).blocks();
  const int runs = launcher.march_length(strips, divide_up(target.size.y, kRun<T>),
                                         layout.lag() + Shape::kRunsDown);
  const Tiling tiling(target.size, {Shape::kWidth, runs * kRun<T>, 1});
  launcher(tiling.blocks(), source_of<T>(input, op.boundary), target, tiling, layout, weights);
}

}  // namespace volfilt::gpu::plane
