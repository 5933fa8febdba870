#pragma once

#include "block/patch_tuning.cuh"
#include "block/patch_writer.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// Dense convolution with a small kernel that is square in x and y. A block owns a tile of x and y
// and marches along z. A thread reads its neighbourhood of each slice into registers once, and
// runs every plane of the kernel over it.
namespace volfilt::gpu::marching {

template <class In, int Size, int Width, int Height, int... Rest>
struct Tuning : PatchTuning<In, Size / 2, Width, Height, Rest...> {
  using Value = typename In::Value;
  static constexpr int kSize = Size;
  static constexpr int kPlaneWeights = round_up(Size * Size, kVector<Value>);
  static constexpr int kMostPlanes =
      std::min<int>(kWeightBytes / (kPlaneWeights * sizeof(Value)), 16);

  /// Besides the stream, a tile of partial sums for each plane but the last.
  static constexpr int shared_bytes(int planes) {
    return Tuning::Stream::kSharedBytes + (planes - 1) * Width * Height * sizeof(Value);
  }
};

template <class Shape>
struct alignas(16) Weights {
  typename Shape::Value plane[Shape::kMostPlanes][Shape::kPlaneWeights];
  int planes;
};

/// A thread's outputs in one slice.
template <class Shape, class T = typename Shape::Value>
struct Patch {
  static constexpr int kRows = Shape::kRowsPerThread;
  T value[kRows][kVector<T>];

  __device__ Patch& operator+=(const Patch& other) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
#pragma unroll
      for (int x = 0; x < kVector<T>; ++x) value[y][x] += other.value[y][x];
    }
    return *this;
  }

  __device__ void load(const T* from, int pitch) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) load_vector(from + y * pitch, value[y]);
  }

  __device__ void store(T* to, int pitch) const {
#pragma unroll
    for (int y = 0; y < kRows; ++y) store_vector(value[y], to + y * pitch);
  }
};

/// The voxels of one slice that a thread's outputs read.
template <class Shape, class T = typename Shape::Value>
struct Neighbourhood {
  using Stream = typename Shape::Stream;
  static constexpr int kBefore = detail::reach_before(Shape::kSize);
  static constexpr int kRows = Shape::kRowsPerThread + Shape::kSize - 1;
  static constexpr int kColumns = kVector<T> + 2 * Stream::kApron;
  T value[kRows][kColumns];

  __device__ explicit Neighbourhood(const T* corner) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
      const T* row = corner + (y + Stream::kRadius - kBefore) * Stream::kPitch;
#pragma unroll
      for (int x = 0; x < kColumns; x += kVector<T>) load_whole_vector(row + x, value[y] + x);
    }
  }

  /// Each plane is summed from zero, which keeps the rounding error of a large kernel small.
  __device__ Patch<Shape> correlate(const T* plane) const {
    Patch<Shape> sums;
#pragma unroll
    for (int tap = 0; tap < Shape::kSize * Shape::kSize; ++tap) {
      const int dy = tap / Shape::kSize;
      const int dx = tap % Shape::kSize + Stream::kApron - kBefore;
#pragma unroll
      for (int y = 0; y < Shape::kRowsPerThread; ++y) {
#pragma unroll
        for (int x = 0; x < kVector<T>; ++x) {
          const T voxel = value[y + dy][x + dx];
          T& sum = sums.value[y][x];
          sum = tap == 0 ? plane[tap] * voxel : fma(plane[tap], voxel, sum);
        }
      }
    }
    return sums;
  }
};

/// Adds a slice to the outputs that are under way, and yields the one that it completes.
///
/// Plane p of the slice belongs to the output p slices back. Place p holds the output that has had
/// planes 0 to p. No other thread touches a thread's places, so they need no barrier.
template <class Shape, class T>
__device__ Patch<Shape> add_slice(const Neighbourhood<Shape>& slice, const Weights<Shape>& weights,
                                  T* place) {
  constexpr int kPitch = Shape::kThreads * kVector<T>;
  Patch<Shape> earlier = {};
#pragma unroll 1
  for (int plane = 0;; ++plane, place += Shape::kWidth * Shape::kHeight) {
    Patch<Shape> sums = slice.correlate(weights.plane[plane]);
    sums += earlier;
    if (plane + 1 == weights.planes) return sums;
    earlier.load(place, kPitch);
    sums.store(place, kPitch);
  }
}

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    dense_marching(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                   const Tiling tiling, const __grid_constant__ Weights<Shape> weights) {
  if (!Shape::Input::kCompiled) return;
  const int planes = weights.planes;
  const int3 corner = tiling.corner();
  const int slices = min(tiling.tile.z, target.size.z - corner.z) + planes - 1;
  typename Shape::Stream stream(source, target, corner, -detail::reach_before(planes), slices);

  const int x = static_cast<int>(threadIdx.x % Shape::kThreadsAcross) * kVector<T>;
  const int y = static_cast<int>(threadIdx.x / Shape::kThreadsAcross) * Shape::kRowsPerThread;
  PatchWriter<T, Shape::kRowsPerThread> writer(target, {corner.x + x, corner.y + y, corner.z});
  T* const places =
      shared_memory<T>() + Shape::Stream::kSharedBytes / sizeof(T) + threadIdx.x * kVector<T>;

  for (int slice = 0; slice < slices; ++slice) {
    const Neighbourhood<Shape> neighbourhood(stream.next() + y * Shape::Stream::kPitch + x);
    const Patch<Shape> finished = add_slice(neighbourhood, weights, places);
    if (slice >= planes - 1) writer.write_slice(finished.value);
  }
}

template <class Shape>
void launch(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  constexpr int kArea = Shape::kSize * Shape::kSize;
  const std::vector<T> flipped = detail::correlation_weights<T>(op.kernel.weights);
  Weights<Shape> weights{{}, static_cast<int>(op.kernel.size.z)};
  for (int plane = 0; plane < weights.planes; ++plane) {
    std::copy_n(&flipped[plane * kArea], kArea, weights.plane[plane]);
  }

  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, dense_marching<Shape>, Shape::kThreads,
                          Shape::shared_bytes(weights.planes));
  const Tiling tiling =
      launcher.march_along_z(target.size, {Shape::kWidth, Shape::kHeight}, weights.planes);
  launcher(tiling.blocks(),
           Shape::Input::of(input, op.boundary, {Shape::Stream::kPitch, Shape::Stream::kRows}),
           target, tiling, weights);
}

}  // namespace volfilt::gpu::marching
