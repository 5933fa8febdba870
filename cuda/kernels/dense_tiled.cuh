#pragma once

#include "block/sliding_window.cuh"
#include "block/tile_loader.cuh"
#include "block/tuning.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// Dense convolution with a kernel of any size. A block owns a tile of one output slice. Each launch
// takes one section of the kernel and adds to the output, so shared memory sets no limit.
namespace volfilt::gpu::tiled {

/// A thread makes one run along a row.
template <class In, class ThreadsAcross, class ThreadsDown, class MinBlocks>
struct Tuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kWidth = ThreadsAcross::kThreadsAcross * kRun<Value>;
  static constexpr int kHeight = ThreadsDown::kThreadsDown;
  static constexpr int kThreads = ThreadsAcross::kThreadsAcross * kHeight;
  static constexpr int kMinBlocks = MinBlocks::kMinBlocks;
};

constexpr int kMostSectionRows = 16;

/// A box of the kernel's weights, as large as a kernel's arguments can carry.
template <class Shape, class T = typename Shape::Value>
struct Section {
  static constexpr int kRoom = kWeightBytes / sizeof(T);

  T weights[kRoom];  ///< Each row starts with `skipped` unused ones.
  int3 size;
  int3 offset;  ///< From an output to the first voxel of its rows, which is on a vector.
  int skipped;
  int row_pitch;
  int rows_in_one_sum;
  int tile_pitch;
  bool adds;  ///< Whether the output holds the sum of earlier sections.

  constexpr int2 tile() const { return {tile_pitch, Shape::kHeight + size.y - 1}; }
};

/// Adds one plane of a section to a run of outputs, a few rows to each partial sum.
template <class Shape, class T>
__device__ void add_plane(const Section<Shape>& section, int plane, const T* voxels,
                          T (&totals)[kRun<T>]) {
  const T* weights = section.weights + plane * section.size.y * section.row_pitch;
  for (int row = 0; row < section.size.y;) {
    T sums[kRun<T>] = {};
    const int last = min(row + section.rows_in_one_sum, section.size.y);
    for (; row < last; ++row, voxels += section.tile_pitch, weights += section.row_pitch) {
      correlate(sums, RowReader<T>{voxels}, weights, section.skipped,
                section.skipped + section.size.x);
    }
#pragma unroll
    for (int i = 0; i < kRun<T>; ++i) totals[i] += sums[i];
  }
}

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    dense_tiled(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                const Tiling tiling, const __grid_constant__ Section<Shape> section) {
  if (!Shape::Input::kCompiled) return;
  T* const tile = shared_memory<T>();
  const int thread = static_cast<int>(threadIdx.x);
  const int3 corner = tiling.corner();
  const int2 inside{min(Shape::kWidth, target.size.x - corner.x),
                    min(Shape::kHeight, target.size.y - corner.y)};
  TileLoader<typename Shape::Input, Shape::kThreads> loader(
      source, tile, section.tile(), target.origin.x + corner.x + section.offset.x,
      inside.x + section.skipped + section.size.x - 1);

  // Consecutive threads go down the rows, whose pitch staggers the banks.
  const int x = thread / Shape::kHeight * kRun<T>;
  const int y = thread % Shape::kHeight;
  T* const own = tile + y * section.tile_pitch + x;

  T totals[kRun<T>] = {};
  for (int plane = 0; plane < section.size.z; ++plane) {
    loader.request(target.origin.y + corner.y + section.offset.y,
                   target.origin.z + corner.z + section.offset.z + plane,
                   inside.y + section.size.y - 1);
    loader.await();
    if (any_in_warp(x < inside.x && y < inside.y)) add_plane(section, plane, own, totals);
    __syncthreads();
  }

  // Store by way of the tile, so that consecutive threads write consecutive x.
#pragma unroll
  for (int i = 0; i < kRun<T>; i += kVector<T>) store_vector(totals + i, own + i);
  __syncthreads();
  const int column = thread % Shape::kWidth;
  const int first_row = thread / Shape::kWidth * kRun<T>;
  const int rows_inside = column < inside.x ? inside.y - first_row : 0;
  T* const output = target.at(corner.x + column, corner.y + first_row, corner.z);
#pragma unroll
  for (int i = 0; i < kRun<T>; ++i) {
    totals[i] = tile[(first_row + i) * section.tile_pitch + column];
    if (section.adds && i < rows_inside) totals[i] += output[i * target.row_pitch];
  }
  stream_column_out(totals, rows_inside, output, target.row_pitch);
}

/// The section that holds `part` of the correlation weights of a kernel.
template <class Shape, class T>
Section<Shape> make_section(const ConstView& weights, const Box& part) {
  Section<Shape> section{};
  section.size = to_int3(part.size);
  section.offset = to_int3(part.begin - detail::reach_before(weights.box.size));
  section.skipped = section.offset.x & (kVector<T> - 1);
  section.offset.x -= section.skipped;
  section.row_pitch = round_up(section.skipped + section.size.x, kVector<T>);
  section.rows_in_one_sum = kMaxTapsInOneSum / section.size.x;
  section.tile_pitch = staggered_pitch<T>(Shape::kWidth + section.row_pitch);
  section.adds = part.begin != Index3{};

  T* row = section.weights + section.skipped;
  for (std::int64_t z = part.begin.z; z < part.end().z; ++z) {
    for (std::int64_t y = part.begin.y; y < part.end().y; ++y, row += section.row_pitch) {
      std::copy_n(weights.at<T>({part.begin.x, y, z}), part.size.x, row);
    }
  }
  return section;
}

template <class Shape>
void launch(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  const std::vector<T> flipped = detail::correlation_weights<T>(op.kernel.weights);
  const ConstView weights = view_of(flipped.data(), op.kernel.size);
  const Target<T> target = target_of<T>(output, input);
  const Tiling tiling(target.size, {Shape::kWidth, Shape::kHeight, 1});

  const Index3 size = op.kernel.size;
  Index3 step;
  step.x = std::min<std::int64_t>(size.x, kMaxTapsInOneSum);
  const std::int64_t rows =
      Section<Shape>::kRoom / round_up<std::int64_t>(step.x + kVector<T> - 1, kVector<T>);
  step.y = std::min<std::int64_t>({size.y, kMostSectionRows, rows});
  step.z = rows / step.y;

  for (Index3 at; at.z < size.z; at.z += step.z) {
    for (at.y = 0; at.y < size.y; at.y += step.y) {
      for (at.x = 0; at.x < size.x; at.x += step.x) {
        const auto section = make_section<Shape, T>(weights, Box{at, step}.clipped_to(weights.box));
        const int2 tile = section.tile();
        const Launcher launcher(queue, dense_tiled<Shape>, Shape::kThreads,
                                tile.x * tile.y * static_cast<int>(sizeof(T)));
        launcher(tiling.blocks(), Shape::Input::of(input, op.boundary, tile), target, tiling,
                 section);
      }
    }
  }
}

}  // namespace volfilt::gpu::tiled
