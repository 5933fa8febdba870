#pragma once

#include "block/column_writer.cuh"
#include "block/tuning.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/correlation.h"
#include "volfilt/operations.h"

// A separable filter in one pass over memory. A block owns a tile of x and y, and marches along z.
namespace volfilt::gpu::fused {

/// How taps combine. Morphology puts a maximum or a minimum in its place.
struct WeightedSum {
  template <class T>
  __device__ static T identity() {
    return {};
  }

  template <class T>
  __device__ static T add(T weight, T value, T sum) {
    return fma(weight, value, sum);
  }

  __device__ static Weighted add(float weight, Weighted voxel, Weighted sum) {
    return {fma(weight, voxel.value, sum.value), fma(weight, voxel.weight, sum.weight)};
  }
};

/// A radius at which every axis has all `2 * Radius + 1` taps.
template <int Radius>
struct Exactly {
  static constexpr int kRadius = Radius;
  static constexpr bool kFull = true;
};

/// A radius at which each axis may have fewer.
template <int Radius>
struct UpTo {
  static constexpr int kRadius = Radius;
  static constexpr bool kFull = false;
};

template <class In, class Radius, class Tile, class RowsPerThread, class Stages, class MinBlocks,
          class Combine = WeightedSum>
struct Tuning : Combine {
  using Input = In;
  using Value = typename In::Value;
  using Weight = std::conditional_t<std::is_same_v<Value, double>, double, float>;
  static constexpr bool kFull = Radius::kFull;
  static constexpr int kRadius = Radius::kRadius;
  static constexpr int kTaps = 2 * kRadius + 1;
  static constexpr int kWidth = Tile::kWidth;
  static constexpr int kHeight = Tile::kHeight;
  static constexpr int kRowsPerThread = RowsPerThread::kRowsPerThread;
  static constexpr int kThreads = kWidth * kHeight / kRowsPerThread;
  static constexpr int kMinBlocks = MinBlocks::kMinBlocks;

  // Warps that are out of step let one compute while another waits for its loads.
  static constexpr bool kReleasesEarly = std::is_base_of_v<HopperSource<Value>, In>;
  using Tiles =
      StreamShape<Value, kThreads, kWidth, kHeight, kRadius, Stages::kStages, kReleasesEarly>;
  using Stream = std::conditional_t<std::is_base_of_v<NarrowSource, In>, NarrowStream<In, Tiles>,
                                    SliceStream<In, Tiles>>;
  using Writer = ColumnWriter<In, kRowsPerThread>;
  using Output = typename Writer::Output;
  static constexpr int kApron = Stream::kApron;
  static constexpr int kRows = Stream::kRows;

  // Buffers hold slices that are filtered along x: one is read while the next is written. If warps
  // are out of step, some still read the one before.
  static constexpr int kBuffers = kReleasesEarly ? 3 : 2;
  static constexpr int kPitch = staggered_pitch<Value>(kWidth);
  static constexpr int kBufferValues = kRows * kPitch;
  static constexpr int kSharedBytes =
      Stream::kSharedBytes + kBuffers * kBufferValues * sizeof(Value);
};

template <class Shape>
struct AxisWeights {
  typename Shape::Weight weight[Shape::kTaps];
  int first;
  int last;

  // A tap is skipped and never multiplied by zero, which would spread NaN.
  __device__ bool has(int tap) const { return Shape::kFull || (tap >= first && tap < last); }
};

template <class Shape>
struct Weights {
  AxisWeights<Shape> x;  ///< Correlation weights, centred.
  AxisWeights<Shape> y;  ///< The same.
  AxisWeights<Shape> z;  ///< Convolution taps, from the start.
};

/// `sums[i]` becomes the correlation centred on `window[i + Shape::kRadius]`.
template <class Shape, class T, int Count>
__device__ void correlate(const AxisWeights<Shape>& axis, const T* window, T (&sums)[Count]) {
#pragma unroll
  for (int i = 0; i < Count; ++i) sums[i] = Shape::template identity<T>();
#pragma unroll
  for (int tap = 0; tap < Shape::kTaps; ++tap) {
    if (!axis.has(tap)) continue;
#pragma unroll
    for (int i = 0; i < Count; ++i)
      sums[i] = Shape::add(axis.weight[tap], window[i + tap], sums[i]);
  }
}

/// Filters every row of a tile along x. A thread makes two vectors at a time.
template <class Shape, class T>
__device__ void filter_rows(const AxisWeights<Shape>& axis, const T* tile, T* filtered) {
  constexpr int kOutputs = 2 * kVector<T>;
  constexpr int kThreadsPerPair = 2 * Shape::kWidth / kOutputs;
  constexpr int kRowsAtOnce = 2 * Shape::kThreads / kThreadsPerPair;
  static_assert(kThreadsPerPair % 8 == 0 && Shape::kThreads % kThreadsPerPair == 0);

  // The eight threads that share a wavefront sit four in each of two rows, and so use every bank.
  const int place = static_cast<int>(threadIdx.x % kThreadsPerPair);
  const int column = (place / 8 * 4 + place % 4) * kOutputs;
  const int first_row = static_cast<int>(threadIdx.x / kThreadsPerPair) * 2 + place / 4 % 2;

#pragma unroll
  for (int rows_done = 0; rows_done < Shape::kRows; rows_done += kRowsAtOnce) {
    const int row = first_row + rows_done;
    if (rows_done + kRowsAtOnce > Shape::kRows && row >= Shape::kRows) break;
    T window[kOutputs + 2 * Shape::kApron];
#pragma unroll
    for (int i = 0; i < kOutputs + 2 * Shape::kApron; i += kVector<T>) {
      load_whole_vector(tile + row * Shape::Stream::kPitch + column + i, window + i);
    }
    T sums[kOutputs];
    correlate(axis, window + Shape::kApron - Shape::kRadius, sums);
    store_vector(sums, filtered + row * Shape::kPitch + column);
    store_vector(sums + kVector<T>, filtered + row * Shape::kPitch + column + kVector<T>);
  }
}

/// Filters a thread's piece of a column along y.
template <class Shape, class T>
__device__ void filter_column(const AxisWeights<Shape>& axis, const T* column,
                              T (&sums)[Shape::kRowsPerThread]) {
  T window[Shape::kRowsPerThread + 2 * Shape::kRadius];
#pragma unroll
  for (int i = 0; i < Shape::kRowsPerThread + 2 * Shape::kRadius; ++i) {
    window[i] = column[i * Shape::kPitch];
  }
  correlate(axis, window, sums);
}

/// The outputs along z that a thread has begun. `sums[k]` lacks the next `k + 1` slices.
template <class Shape, class T = typename Shape::Value>
struct PendingOutputs {
  static constexpr int kCount = Shape::kRowsPerThread;
  T sums[Shape::kTaps][kCount];

  __device__ PendingOutputs() {
#pragma unroll
    for (int i = 0; i < Shape::kTaps * kCount; ++i)
      sums[i / kCount][i % kCount] = Shape::template identity<T>();
  }

  /// Adds a slice to each, and yields the one that it completes. The multiply-add moves each sum
  /// down one place, so no register is copied.
  __device__ void add(const AxisWeights<Shape>& axis, const T (&slice)[kCount],
                      T (&complete)[kCount]) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) complete[i] = Shape::add(axis.weight[0], slice[i], sums[0][i]);
#pragma unroll
    for (int tap = 1; tap < Shape::kTaps; ++tap) {
      if (!Shape::kFull && tap >= axis.last) break;
#pragma unroll
      for (int i = 0; i < kCount; ++i) {
        sums[tap - 1][i] = Shape::add(axis.weight[tap], slice[i], sums[tap][i]);
      }
    }
  }

  /// Adds the same slice of another volume to the same outputs, under other weights.
  __device__ void add_beside(const AxisWeights<Shape>& axis, const T (&slice)[kCount],
                             T (&complete)[kCount]) {
#pragma unroll
    for (int tap = 0; tap < Shape::kTaps; ++tap) {
      if (!Shape::kFull && tap >= axis.last) break;
      T(&moved)[kCount] = tap == 0 ? complete : sums[tap - 1];
#pragma unroll
      for (int i = 0; i < kCount; ++i) moved[i] = Shape::add(axis.weight[tap], slice[i], moved[i]);
    }
  }
};

template <class Shape, class T = typename Shape::Value>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_fused(const __grid_constant__ typename Shape::Input source,
                    const __grid_constant__ typename Shape::Output target, const Tiling tiling,
                    const __grid_constant__ Weights<Shape> weights) {
  if (!Shape::Input::kCompiled) return;
  const int3 corner = tiling.corner();
  const int z_taps = Shape::kFull ? Shape::kTaps : weights.z.last;
  const int slices = min(tiling.tile.z, target.size.z - corner.z) + z_taps - 1;

  typename Shape::Stream stream(source, target, corner, -detail::reach_before(z_taps), slices);
  T* const buffers = shared_memory<T>() + Shape::Stream::kSharedBytes / sizeof(T);

  const int x = static_cast<int>(threadIdx.x % Shape::kWidth);
  const int y = static_cast<int>(threadIdx.x / Shape::kWidth) * Shape::kRowsPerThread;
  typename Shape::Writer writer(source, target, {corner.x + x, corner.y + y, corner.z});
  PendingOutputs<Shape> pending;

  // y and z run one slice behind x, so that one barrier a slice is enough.
  int buffer = 0;
  for (int slice = 0; slice <= slices; ++slice) {
    const int previous = buffer;
    buffer = buffer + 1 == Shape::kBuffers ? 0 : buffer + 1;
    const T* tile = stream.next();
    if (slice >= z_taps) writer.prepare();
    if (slice < slices) filter_rows(weights.x, tile, buffers + buffer * Shape::kBufferValues);
    if constexpr (Shape::kReleasesEarly) stream.release();
    if (slice == 0) continue;

    T in_plane[Shape::kRowsPerThread];
    T complete[Shape::kRowsPerThread];
    filter_column(weights.y, buffers + previous * Shape::kBufferValues + y * Shape::kPitch + x,
                  in_plane);
    pending.add(weights.z, in_plane, complete);

    if (slice >= z_taps) writer.write(complete);
  }
}

template <class Shape>
AxisWeights<Shape> placed(const std::vector<typename Shape::Weight>& weights, int first) {
  AxisWeights<Shape> axis{{}, first, first + static_cast<int>(weights.size())};
  std::copy(weights.begin(), weights.end(), axis.weight + first);
  return axis;
}

template <class Shape>
AxisWeights<Shape> centred(const Taps& taps) {
  return placed<Shape>(detail::correlation_weights<typename Shape::Weight>(taps),
                       Shape::kRadius - detail::reach_before(static_cast<int>(taps.size())));
}

template <class Shape>
Weights<Shape> weights_of(const std::array<Taps, 3>& taps) {
  return {centred<Shape>(taps[0]), centred<Shape>(taps[1]),
          placed<Shape>({taps[2].begin(), taps[2].end()}, 0)};
}

constexpr int kStartUpSlices = 4;

template <class Shape>
void launch_between(const Queue& queue, const Separable& op, const typename Shape::Input& source,
                    const typename Shape::Output& target) {
  const Weights<Shape> weights = weights_of<Shape>(op.taps);
  const Launcher launcher(queue, separable_fused<Shape>, Shape::kThreads, Shape::kSharedBytes);
  const Tiling tiling = launcher.march_along_z(target.size, {Shape::kWidth, Shape::kHeight},
                                               weights.z.last + kStartUpSlices);
  launcher(tiling.blocks(), source, target, tiling, weights);
}

template <class Shape>
void launch(const Queue& queue, const Separable& op, const ConstView& input, const View& output) {
  const auto source = Shape::Input::of(input, op.boundary, {Shape::Stream::kPitch, Shape::kRows});
  if constexpr (std::is_same_v<typename Shape::Output, NarrowTarget>) {
    launch_between<Shape>(queue, op, source, NarrowTarget::of(output, input));
  } else {
    launch_between<Shape>(queue, op, source, target_of<typename Shape::Value>(output, input));
  }
}

}  // namespace volfilt::gpu::fused
