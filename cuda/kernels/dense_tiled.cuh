#pragma once

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "kernels/launch.cuh"
#include "kernels/weights.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// Dense convolution with a kernel of any size. A block owns a tile of one output slice. It takes
// the kernel a section of one plane at a time, each with its own tile and apron, so shared memory
// sets no limit.
namespace volfilt::gpu::tiled {

/// A thread makes one run along a row.
template <class T, int RunsAcross, int Height, int SectionRows, int MinBlocks>
struct Tuning {
  using Value = T;
  static constexpr int kWidth = RunsAcross * kRun<T>;
  static constexpr int kHeight = Height;
  static constexpr int kThreads = RunsAcross * Height;
  static constexpr int kSectionRows = SectionRows;
  static constexpr int kMinBlocks = MinBlocks;
};

/// What the kernel's size makes of a block's shared memory.
template <class Shape, class T = typename Shape::Value>
struct Layout {
  int3 kernel;

  constexpr int2 section() const {
    return {std::min(kernel.x, int{kMaxTapsInOneSum}),
            std::min(kernel.y, int{Shape::kSectionRows})};
  }
  constexpr int weight_pitch() const { return round_up(section().x, kVector<T>); }
  constexpr int weight_values() const { return weight_pitch() * section().y; }
  constexpr int tile_columns() const { return Shape::kWidth + weight_pitch(); }
  constexpr int tile_pitch() const { return staggered_pitch<T>(tile_columns()); }
  constexpr int shared_bytes() const {
    return (weight_values() + tile_pitch() * (Shape::kHeight + section().y - 1)) * sizeof(T);
  }
};

/// Adds a section of `taps` weights to a run of outputs, a few rows to each partial sum.
template <class Shape, class T>
__device__ void add_section(const Layout<Shape>& layout, int2 taps, const T* weights,
                            const T* voxels, T (&totals)[kRun<T>]) {
  const int rows_in_one_sum = kMaxTapsInOneSum / taps.x;
  for (int row = 0; row < taps.y;) {
    T sums[kRun<T>] = {};
    for (const int last = min(row + rows_in_one_sum, taps.y); row < last; ++row) {
      correlate(sums, RowReader<T>{voxels + row * layout.tile_pitch()},
                weights + row * layout.weight_pitch(), 0, taps.x);
    }
#pragma unroll
    for (int i = 0; i < kRun<T>; ++i) totals[i] += sums[i];
  }
}

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    dense_tiled(const __grid_constant__ Source<T> source, const Target<T> target,
                const Tiling tiling, const Layout<Shape> layout, const T* all_weights) {
  T* const weights = shared_memory<T>();
  T* const tile = weights + layout.weight_values();

  const int thread = static_cast<int>(threadIdx.x);
  const int3 corner = tiling.corner();
  const int3 kernel = layout.kernel;
  const int3 start{target.origin.x + corner.x - detail::reach_before(kernel.x),
                   target.origin.y + corner.y - detail::reach_before(kernel.y),
                   target.origin.z + corner.z - detail::reach_before(kernel.z)};
  const int2 inside{min(Shape::kWidth, target.size.x - corner.x),
                    min(Shape::kHeight, target.size.y - corner.y)};

  // Consecutive threads go down the rows, whose pitch staggers the banks.
  const int x = thread / Shape::kHeight * kRun<T>;
  const int y = thread % Shape::kHeight;
  T* const own = tile + y * layout.tile_pitch() + x;

  T totals[kRun<T>] = {};
  for (int kx = 0; kx < kernel.x; kx += layout.section().x) {
    const int columns = min(layout.section().x, kernel.x - kx);
    const TileLoader<T, Shape::kThreads> loader(source, start.x + kx, layout.tile_columns(),
                                                inside.x + columns - 1, layout.tile_pitch());
    for (int kz = 0; kz < kernel.z; ++kz) {
      for (int ky = 0; ky < kernel.y; ky += layout.section().y) {
        const int2 taps{columns, min(layout.section().y, kernel.y - ky)};

        // Load.
        loader.load_from_row(tile, start.y + ky, start.z + kz, inside.y + taps.y - 1);
        const T* first = all_weights + (std::int64_t{kz} * kernel.y + ky) * kernel.x + kx;
        for (int i = thread; i < taps.x * taps.y; i += Shape::kThreads) {
          weights[i / taps.x * layout.weight_pitch() + i % taps.x] =
              first[i / taps.x * kernel.x + i % taps.x];
        }
        await_copies();

        // Compute.
        if (x < inside.x && y < inside.y) add_section(layout, taps, weights, own, totals);
        __syncthreads();
      }
    }
  }

  // Store by way of the tile, so that consecutive threads write consecutive x.
#pragma unroll
  for (int i = 0; i < kRun<T>; i += kVector<T>) store_vector(totals + i, own + i);
  __syncthreads();
  const int column = thread % Shape::kWidth;
  if (column >= inside.x) return;
  for (int row = thread / Shape::kWidth; row < inside.y; row += Shape::kThreads / Shape::kWidth) {
    stream_out(tile[row * layout.tile_pitch() + column],
               target.at(corner.x + column, corner.y + row, corner.z));
  }
}

template <class Shape>
void launch(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  const auto weights = send_weights(queue, detail::correlation_weights<T>(op.kernel.weights));
  const Layout<Shape> layout{to_int3(op.kernel.size)};
  const Target<T> target = target_of<T>(output, input);
  const Tiling tiling(target.size, {Shape::kWidth, Shape::kHeight, 1});
  const Launcher launcher(queue, dense_tiled<Shape>, Shape::kThreads, layout.shared_bytes());
  launcher(tiling.blocks(), source_of<T>(input, op.boundary), target, tiling, layout,
           weights.get());
}

}  // namespace volfilt::gpu::tiled
