#pragma once

#include "block/slice_stream.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// Dense convolution with a small kernel that is square in x and y. A block owns a tile of x and y
// and marches along z. A thread reads its neighbourhood of each slice into registers once, and
// runs every plane of the kernel over it.
namespace volfilt::gpu::marching {

/// A thread makes one vector of each of `RowsPerThread` rows.
template <class In, int Size, int Width, int Height, int RowsPerThread, int Stages, int MinBlocks>
struct Tuning {
  using Input = In;
  using Value = typename In::Value;
  static constexpr int kSize = Size;
  static constexpr int kWidth = Width;
  static constexpr int kHeight = Height;
  static constexpr int kRowsPerThread = RowsPerThread;
  static constexpr int kThreadsAcross = Width / kVector<Value>;
  static constexpr int kThreads = kThreadsAcross * Height / RowsPerThread;
  static constexpr int kMinBlocks = MinBlocks;

  using Stream = SliceStream<In, StreamShape<Value, kThreads, Width, Height, Size / 2, Stages>>;

  static constexpr int kPlaneWeights = round_up(Size * Size, kVector<Value>);
  /// As many as a kernel's arguments can carry.
  static constexpr int kMostPlanes = std::min<int>(3600 / (kPlaneWeights * sizeof(Value)), 16);

  /// Besides the stream, a tile of partial sums for each plane but the last.
  static constexpr int shared_bytes(int planes) {
    return Stream::kSharedBytes + (planes - 1) * Width * Height * sizeof(Value);
  }
};

template <class Shape>
struct alignas(16) Weights {
  typename Shape::Value plane[Shape::kMostPlanes][Shape::kPlaneWeights];
  int planes;
};

template <class Shape>
using Outputs = typename Shape::Value[Shape::kRowsPerThread][kVector<typename Shape::Value>];

/// The voxels of one slice that a thread's outputs read.
template <class Shape, class T = typename Shape::Value>
struct Neighbourhood {
  static constexpr int kRows = Shape::kRowsPerThread + Shape::kSize - 1;
  static constexpr int kColumns = kVector<T> + 2 * Shape::Stream::kApron;
  static constexpr int kBefore = detail::reach_before(Shape::kSize);
  T value[kRows][kColumns];

  __device__ explicit Neighbourhood(const T* corner) {
#pragma unroll
    for (int y = 0; y < kRows; ++y) {
#pragma unroll
      for (int x = 0; x < kColumns; x += kVector<T>) {
        load_whole_vector(corner + (y + Shape::kSize / 2 - kBefore) * Shape::Stream::kPitch + x,
                          value[y] + x);
      }
    }
  }

  /// Each plane is summed from zero, which keeps the rounding error of a large kernel small.
  __device__ void correlate(const T* plane, Outputs<Shape>& sums) const {
#pragma unroll
    for (int tap = 0; tap < Shape::kSize * Shape::kSize; ++tap) {
      const T weight = plane[tap];
      const int dy = tap / Shape::kSize;
      const int dx = tap % Shape::kSize + Shape::Stream::kApron - kBefore;
#pragma unroll
      for (int y = 0; y < Shape::kRowsPerThread; ++y) {
#pragma unroll
        for (int x = 0; x < kVector<T>; ++x) {
          const T voxel = value[y + dy][x + dx];
          sums[y][x] = tap == 0 ? weight * voxel : fma(weight, voxel, sums[y][x]);
        }
      }
    }
  }
};

/// Stores the part of a thread's outputs that lies inside the target.
template <class Shape, class T>
__device__ void store(const Outputs<Shape>& sums, int2 inside, bool as_vectors, T* to,
                      std::int64_t pitch) {
#pragma unroll
  for (int y = 0; y < Shape::kRowsPerThread; ++y, to += pitch) {
    if (y >= inside.y) break;
    if (as_vectors) {
      stream_vector_out(sums[y], to);
    } else {
#pragma unroll
      for (int x = 0; x < kVector<T>; ++x) {
        if (x < inside.x) to[x] = sums[y][x];
      }
    }
  }
}

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    dense_marching(const __grid_constant__ typename Shape::Input source, const Target<T> target,
                   const Tiling tiling, const __grid_constant__ Weights<Shape> weights) {
  if (!Shape::Input::kCompiled) return;
  constexpr int kTileValues = Shape::kWidth * Shape::kHeight;
  constexpr int kSumPitch = Shape::kThreads * kVector<T>;
  const int thread = static_cast<int>(threadIdx.x);
  const int planes = weights.planes;
  const int3 corner = tiling.corner();
  const int depth = min(tiling.tile.z, target.size.z - corner.z);
  typename Shape::Stream stream(source, target, corner, -detail::reach_before(planes),
                                depth + planes - 1);
  // No other thread touches these, so they need no barrier.
  T* const partial_sums =
      shared_memory<T>() + Shape::Stream::kSharedBytes / sizeof(T) + thread * kVector<T>;

  const int x = thread % Shape::kThreadsAcross * kVector<T>;
  const int y = thread / Shape::kThreadsAcross * Shape::kRowsPerThread;
  const int2 inside{target.size.x - corner.x - x, target.size.y - corner.y - y};
  T* output = target.at(corner.x + x, corner.y + y, corner.z);
  const bool as_vectors =
      inside.x >= kVector<T> && rows_are_aligned(output, target.row_pitch, target.slice_pitch);

  for (int slice = 0; slice < depth + planes - 1; ++slice) {
    const Neighbourhood<Shape> neighbourhood(stream.next() + y * Shape::Stream::kPitch + x);

    // Plane p of this slice belongs to output `slice - p`, whose sum so far is in place p - 1.
#pragma unroll 1
    for (int plane = min(planes - 1, slice); plane >= max(0, slice - depth + 1); --plane) {
      T* const place = partial_sums + plane * kTileValues;
      Outputs<Shape> earlier;
#pragma unroll
      for (int row = 0; row < Shape::kRowsPerThread; ++row) {
        if (plane > 0) load_vector(place - kTileValues + row * kSumPitch, earlier[row]);
      }

      Outputs<Shape> sums;
      neighbourhood.correlate(weights.plane[plane], sums);
#pragma unroll
      for (int row = 0; row < Shape::kRowsPerThread; ++row) {
#pragma unroll
        for (int i = 0; i < kVector<T>; ++i) {
          if (plane > 0) sums[row][i] += earlier[row][i];
        }
      }

      if (plane < planes - 1) {
#pragma unroll
        for (int row = 0; row < Shape::kRowsPerThread; ++row) {
          store_vector(sums[row], place + row * kSumPitch);
        }
      } else {
        store<Shape>(sums, inside, as_vectors, output, target.row_pitch);
        output += target.slice_pitch;
      }
    }
  }
}

template <class Shape>
void launch(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  using T = typename Shape::Value;
  constexpr int kArea = Shape::kSize * Shape::kSize;
  constexpr int kStartUpSlices = 2;
  const std::vector<T> flipped = detail::correlation_weights<T>(op.kernel.weights);
  Weights<Shape> weights{{}, static_cast<int>(op.kernel.size.z)};
  for (int plane = 0; plane < weights.planes; ++plane) {
    std::copy_n(&flipped[plane * kArea], kArea, weights.plane[plane]);
  }

  const Target<T> target = target_of<T>(output, input);
  const Launcher launcher(queue, dense_marching<Shape>, Shape::kThreads,
                          Shape::shared_bytes(weights.planes));
  const Tiling tiling =
      launcher.march_along_z(target.size, {Shape::kWidth, Shape::kHeight}, kStartUpSlices);
  launcher(tiling.blocks(),
           Shape::Input::of(input, op.boundary, {Shape::Stream::kPitch, Shape::Stream::kRows}),
           target, tiling, weights);
}

}  // namespace volfilt::gpu::marching
