#pragma once

#include "block/marches.cuh"
#include "block/patch_tuning.cuh"
#include "block/patch_writer.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// Dense convolution with a small kernel that is square in x and y. A block owns a tile of x and y
// and marches along z. A thread reads its neighbourhood of each slice into registers once, and
// runs every plane of the kernel over it.
namespace volfilt::gpu::marching {

/// The kernel's size along x and y.
template <int N>
struct Side {
  static constexpr int kSide = N;
};

template <class In, class Side, class Tile, class... Rest>
struct Tuning : PatchTuning<In, Side::kSide / 2, Tile, Rest...> {
  using Value = typename In::Value;
  static constexpr int kSize = Side::kSide;
  static constexpr int kPlaneWeights = round_up(kSize * kSize, kVector<Value>);
  static constexpr int kMostPlanes =
      std::min<int>(kWeightBytes / (kPlaneWeights * sizeof(Value)), 16);

  /// Weights go through shared memory where reading them as constants stalls. From side 8 a cube
  /// of them fills the 2 KiB cache. At side 6 the compiler picks uniform loads, which are slow.
  static constexpr bool kSharesWeights = kSize == 6 || kSize >= 8;

  /// Besides the stream, a tile of partial sums for each plane but the last.
  static constexpr int weights_offset(int planes) {
    return Tuning::Stream::kSharedBytes +
           (planes - 1) * Tile::kWidth * Tile::kHeight * sizeof(Value);
  }
  static constexpr int shared_bytes(int planes) {
    return weights_offset(planes) + (kSharesWeights ? planes * kPlaneWeights * sizeof(Value) : 0);
  }
};

template <class Shape>
struct alignas(16) Weights {
  typename Shape::Value values[Shape::kMostPlanes * Shape::kPlaneWeights];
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
};

/// A thread's patches in shared memory.
template <class Shape, class T = typename Shape::Value>
class Places {
 public:
  __device__ Patch<Shape> load(int place) const {
    Patch<Shape> patch;
#pragma unroll
    for (int y = 0; y < Shape::kRowsPerThread; ++y) load_vector(row(place, y), patch.value[y]);
    return patch;
  }

  __device__ void store(int place, const Patch<Shape>& patch) const {
#pragma unroll
    for (int y = 0; y < Shape::kRowsPerThread; ++y) store_vector(patch.value[y], row(place, y));
  }

 private:
  __device__ T* row(int place, int y) const {
    return first_ + (place * Shape::kRowsPerThread + y) * Shape::kThreads * kVector<T>;
  }

  T* first_ =
      shared_memory<T>() + Shape::Stream::kSharedBytes / sizeof(T) + threadIdx.x * kVector<T>;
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
    T weights[Shape::kPlaneWeights];
#pragma unroll
    for (int i = 0; i < Shape::kPlaneWeights; i += kVector<T>) load_vector(plane + i, weights + i);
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
          sum = tap == 0 ? weights[tap] * voxel : fma(weights[tap], voxel, sum);
        }
      }
    }
    return sums;
  }
};

/// Adds a slice to the outputs that are under way, with the planes from `first` to `last`, and
/// yields the sums of that one.
///
/// Plane p of the slice belongs to the output p slices back. Place p holds the output that has had
/// planes 0 to p. No other thread touches a thread's places, so they need no barrier.
template <class Shape, class T>
__device__ Patch<Shape> add_slice(const Neighbourhood<Shape>& slice, const T* weights, int first,
                                  int last, const Places<Shape>& places) {
  Patch<Shape> earlier = first > 0 ? places.load(first - 1) : Patch<Shape>{};
#pragma unroll 1
  for (int plane = first;; ++plane) {
    Patch<Shape> sums = slice.correlate(weights + plane * Shape::kPlaneWeights);
    sums += earlier;
    if (plane == last) return sums;
    earlier = places.load(plane);
    places.store(plane, sums);
  }
}

/// Where the block reads the weights, once it has passed a barrier.
template <class Shape, class T = typename Shape::Value>
__device__ const T* stage_weights(const Weights<Shape>& weights) {
  if (!Shape::kSharesWeights) return weights.values;
  T* const shared = shared_memory<T>() + Shape::weights_offset(weights.planes) / sizeof(T);
  for (int i = threadIdx.x; i < weights.planes * Shape::kPlaneWeights; i += Shape::kThreads) {
    shared[i] = weights.values[i];
  }
  return shared;
}

/// Along z, `tiling` counts marches.
template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    dense_marching(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                   const Tiling tiling, const Marches marches,
                   const __grid_constant__ Weights<Shape> weights) {
  if (!Shape::Input::kCompiled) return;
  const int planes = weights.planes;
  const int3 place = tiling.corner();
  const March march = marches[place.z];
  const int3 corner{place.x, place.y, march.first};
  const int outputs = min(march.length, target.size.z - corner.z);
  const int slices = outputs + planes - 1;
  typename Shape::Stream stream(source, target, corner, -detail::reach_before(planes), slices);
  const T* const staged = stage_weights(weights);

  const int x = static_cast<int>(threadIdx.x % Shape::kThreadsAcross) * kVector<T>;
  const int y = static_cast<int>(threadIdx.x / Shape::kThreadsAcross) * Shape::kRowsPerThread;
  PatchWriter<T, Shape::kRowsPerThread> writer(target, {corner.x + x, corner.y + y, corner.z});
  const Places<Shape> places;

  for (int slice = 0; slice < slices; ++slice) {
    const Neighbourhood<Shape> neighbourhood(stream.next() + y * Shape::Stream::kPitch + x);
    // At the two ends of the march, some planes belong to the outputs of other blocks.
    const int first = max(slice - outputs + 1, 0);
    const int last = min(slice, planes - 1);
    const Patch<Shape> sums = add_slice(neighbourhood, staged, first, last, places);
    if (last == planes - 1) {
      writer.write_slice(sums.value);
    } else {
      places.store(last, sums);
    }
  }
}

template <class Shape>
void launch(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  constexpr int kArea = Shape::kSize * Shape::kSize;
  const std::vector<T> flipped = detail::correlation_weights<T>(op.kernel.weights);
  Weights<Shape> weights{{}, static_cast<int>(op.kernel.size.z)};
  for (int plane = 0; plane < weights.planes; ++plane) {
    std::copy_n(&flipped[plane * kArea], kArea, weights.values + plane * Shape::kPlaneWeights);
  }

  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, dense_marching<Shape>, Shape::kThreads,
                          Shape::shared_bytes(weights.planes));
  constexpr int kStartUpSlices = 2;
  const int3 size = target.size;
  const std::int64_t columns = Tiling(size, {Shape::kWidth, Shape::kHeight, size.z}).blocks();
  const Marches marches = launcher.tapering_marches(columns, size.z, kStartUpSlices);
  const Tiling tiling({size.x, size.y, marches.count(size.z)}, {Shape::kWidth, Shape::kHeight, 1});
  launcher(tiling.blocks(),
           Shape::Input::of(input, op.boundary, {Shape::Stream::kPitch, Shape::Stream::kRows}),
           target, tiling, marches, weights);
}

}  // namespace volfilt::gpu::marching
