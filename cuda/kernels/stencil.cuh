#pragma once

#include "block/patch_tuning.cuh"
#include "block/patch_writer.cuh"
#include "kernels/launch.cuh"

// Any formula of a voxel's 3x3x3 neighbourhood. A block owns a tile of x and y and marches along z,
// and each thread keeps its part of the last three slices in registers.
namespace volfilt::gpu::stencil {

/// A tuning for values of `T`, from any kind of source.
template <class T, class Tile, class RowsPerThread, class Stages, class MinBlocks>
struct Tuning {
  using Value = T;
  template <class Input>
  using Shape = PatchTuning<Input, /*Radius=*/1, Tile, RowsPerThread, Stages, MinBlocks>;
};

template <class Shape, class T = typename Shape::Value>
class Slices {
 public:
  __device__ void push(const T* corner) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      T row[3 * kVector<T>];
#pragma unroll
      for (int x = 0; x < 3 * kVector<T>; x += kVector<T>) {
        load_whole_vector(corner + y * Shape::Stream::kPitch + x, row + x);
      }
#pragma unroll
      for (int x = 0; x < kColumns; ++x) {
        values_[0][y][x] = values_[1][y][x];
        values_[1][y][x] = values_[2][y][x];
        values_[2][y][x] = row[kVector<T> - 1 + x];
      }
    }
  }

  /// The neighbourhood of one of the thread's voxels in the middle slice.
  __device__ auto round(int x, int y) const {
    return [this, x, y](int dx, int dy, int dz) { return values_[1 + dz][y + 1 + dy][x + 1 + dx]; };
  }

 private:
  static constexpr int kRows = Shape::kRowsPerThread + 2;
  static constexpr int kColumns = kVector<T> + 2;
  T values_[3][kRows][kColumns] = {};
};

/// Calls `visit(result, its neighbourhood)` for each of a thread's voxels.
template <class Shape, class Result, int Rows, int Columns, class Visitor>
__device__ void for_each_voxel(const Slices<Shape>& slices, Result (&results)[Rows][Columns],
                               Visitor visit) {
#pragma unroll
  for (int i = 0; i < Rows * Columns; ++i)
    visit(results[i / Columns][i % Columns], slices.round(i % Columns, i / Columns));
}

/// A formula may overload this.
template <class Formula, class Shape, class Results>
__device__ void fill_patch(const Formula& formula, const Slices<Shape>& slices, Results& results) {
  for_each_voxel(slices, results, [&](auto& result, const auto& u) { result = formula(u); });
}

/// The job of storing a formula's results. `Maker` yields the formula, and may read device memory.
template <class Maker>
struct Store {
  Maker maker;

  __device__ auto formula() const { return maker(); }

  template <class Shape, class T>
  __device__ auto sink(const Target<T>& target, int3 first) const {
    return PatchWriter<T, Shape::kRowsPerThread>(target, first);
  }
};

/// A maker for a formula that the host knows in full.
template <class Formula>
struct Known {
  Formula formula;
  __device__ Formula operator()() const { return formula; }
};

template <class Shape, class Job, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    march_stencil(const __grid_constant__ typename Shape::Input source,
                  const __grid_constant__ Target<T> target, const Tiling tiling, const Job job) {
  if (!Shape::Input::kCompiled) return;
  const int3 corner = tiling.corner();
  const int count = min(tiling.tile.z, target.size.z - corner.z) + 2;
  typename Shape::Stream stream(source, target, corner, -1, count);

  const int x = static_cast<int>(threadIdx.x % Shape::kThreadsAcross) * kVector<T>;
  const int y = static_cast<int>(threadIdx.x / Shape::kThreadsAcross) * Shape::kRowsPerThread;
  const auto formula = job.formula();
  auto sink = job.template sink<Shape>(target, {corner.x + x, corner.y + y, corner.z});
  Slices<Shape> slices;

  for (int slice = 0; slice < count; ++slice) {
    slices.push(stream.next() + y * Shape::Stream::kPitch + x);
    if (slice < 2) continue;
    decltype(formula(slices.round(0, 0))) results[Shape::kRowsPerThread][kVector<T>];
    fill_patch(formula, slices, results);
    sink.write_slice(results);
  }
}

template <class Shape, class Job>
void launch(const Queue& queue, Boundary boundary, const ConstView& input, const View& output,
            const Job& job) {
  using T = typename Shape::Value;
  using Stream = typename Shape::Stream;
  constexpr int kWarmUp = 4;
  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, march_stencil<Shape, Job>, Shape::kThreads, Stream::kSharedBytes);
  const Tiling tiling =
      launcher.march_along_z(target.size, {Shape::kWidth, Shape::kHeight}, kWarmUp);
  launcher(tiling.blocks(), Shape::Input::of(input, boundary, {Stream::kPitch, Stream::kRows}),
           target, tiling, job);
}

/// `launch`, with whichever kind of source serves.
template <class Tuned, class Job>
void run(const Queue& queue, Boundary boundary, const ConstView& input, const View& output,
         const Job& job) {
  using T = typename Tuned::Value;
  visit_source<T>(can_stream_mapped(queue.limits, boundary, input, output), [&](auto source) {
    using Shape = typename Tuned::template Shape<typename decltype(source)::Type>;
    launch<Shape>(queue, boundary, input, output, job);
  });
}

/// Stores a formula that the host knows in full.
template <class Tuned, class Formula>
void store(const Queue& queue, const Formula& formula, Boundary boundary, const ConstView& input,
           const View& output) {
  run<Tuned>(queue, boundary, input, output, Store<Known<Formula>>{{formula}});
}

}  // namespace volfilt::gpu::stencil
