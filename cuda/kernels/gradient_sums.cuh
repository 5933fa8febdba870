#pragma once

#include "block/warp.cuh"
#include "kernels/gradient_length.cuh"
#include "runtime/arrays.h"

// The mean square gradient, from a sum for each slice.
namespace volfilt::gpu::gradients {

/// Of values in memory, in the first lane.
__device__ inline double sum_of_run(const double* values, std::int64_t count) {
  double sum = 0;
  for (std::int64_t i = threadIdx.x; i < count; i += kLanes) sum += values[i];
  return warp_sum(sum);
}

/// The sum of a warp's squared gradients, in its first lane, from their lengths. Squares can leave
/// float32's range, so they are in a unit that suits the warp's longest.
template <int Count>
__device__ double sum_of_squares(const float (&lengths)[Count]) {
  constexpr float kLong = 0x1p40F;
  float longest = 0;
#pragma unroll
  for (const float length : lengths) longest = fmaxf(longest, length);
  const bool is_long = __any_sync(kWholeWarp, longest > kLong);
  const bool is_short = __all_sync(kWholeWarp, longest < 1 / kLong);
  const float per_unit = is_long ? 0x1p-80F : is_short ? 0x1p80F : 1;

  float sum = 0;
#pragma unroll
  for (const float length : lengths) sum = fmaf(length * per_unit, length * per_unit, sum);
  return warp_sum(sum) * (is_long ? 0x1p160 : is_short ? 0x1p-160 : 1);
}

/// In float64, from the squares themselves.
template <int Count>
__device__ double sum_of_squares(const double (&squares)[Count]) {
  double sum = 0;
#pragma unroll
  for (const double square : squares) sum += square;
  return warp_sum(sum);
}

/// The job of summing the squared gradient. Each warp leaves a sum of its own for each slice, so
/// that no bit depends on the order in which blocks run, or on how z is cut.
template <class T>
struct SumSquaredGradient {
  using Tiles = typename GradientTuning<T>::template Shape<Source<T>>;
  static constexpr int kWarps = Tiles::kThreads / kLanes;

  std::conditional_t<std::is_same_v<T, float>, GradientLength<T>, detail::SquaredGradient<T>>
      gradient;
  double* sums;

  static constexpr std::int64_t sums_per_slice(int width, int height) {
    return std::int64_t{kWarps} * divide_up(width, Tiles::kWidth) *
           divide_up(height, Tiles::kHeight);
  }

  struct Sink {
    int2 inside;
    double* sum;
    std::int64_t step;

    template <int Rows>
    __device__ void write_slice(const T (&values)[Rows][kVector<T>]) {
      T kept[Rows * kVector<T>];
#pragma unroll
      for (int y = 0; y < Rows; ++y) {
#pragma unroll
        for (int x = 0; x < kVector<T>; ++x)
          kept[y * kVector<T> + x] = x < inside.x && y < inside.y ? values[y][x] : 0;
      }
      const double total = sum_of_squares(kept);
      if (threadIdx.x % kLanes == 0) *sum = total;
      sum += step;
    }
  };

  __device__ auto formula() const {
    return gradient;
  }

  template <class Shape>
  __device__ Sink sink(const Target<T>& target, int3 first) const {
    const std::int64_t step = sums_per_slice(target.size.x, target.size.y);
    const std::int64_t tile =
        std::int64_t{first.y / Tiles::kHeight} * divide_up(target.size.x, Tiles::kWidth) +
        first.x / Tiles::kWidth;
    return {{target.size.x - first.x, target.size.y - first.y},
            sums + (std::int64_t{blockIdx.y} * target.size.z + first.z) * step + tile * kWarps +
                threadIdx.x / kLanes,
            step};
  }
};

/// Each block is a warp, and gives `factor` times the sum of its `count` values.
static __global__ void __launch_bounds__(kLanes)
    sum_runs(const double* values, std::int64_t count, double factor, double* sums) {
  const std::int64_t run = std::int64_t{blockIdx.y} * gridDim.x + blockIdx.x;
  const double sum = sum_of_run(values + run * count, count);
  if (threadIdx.x == 0) sums[run] = sum * factor;
}

/// Gives each slice of `part` its sum.
template <class T>
void sum_squared_gradient(const Queue& queue, const PerAxis& scale, const ConstView& input,
                          const Box& part, double* slice_sums) {
  // With each scale below a half, no gradient is longer than the largest number.
  int exponent = 0;
  std::frexp(2 * std::max({scale[0], scale[1], scale[2]}), &exponent);
  const double unit = std::ldexp(1.0, exponent);
  const auto small_scale = detail::narrowed<T>({scale[0] / unit, scale[1] / unit, scale[2] / unit});

  const int3 size = to_int3(part.size);
  const std::int64_t count = SumSquaredGradient<T>::sums_per_slice(size.x, size.y);
  const auto sums = allocate_array<double>(queue, queue.frames() * count * size.z);
  stencil::run<GradientTuning<T>>(
      queue, Boundary::Clamp, input,
      View::packed(nullptr, input.type, part).stacked(queue.frames(), 0),
      SumSquaredGradient<T>{{small_scale}, sums.get()});
  Launcher(queue, sum_runs, kLanes)(size.z, sums.get(), count, unit * unit, slice_sums);
}

/// The mean square gradient is `factor` times the sum of `count` values on the device.
struct MeanSquare {
  const double* values;
  std::int64_t count;
  double factor;
};

inline MeanSquare mean_over(const Box& volume, const void* slice_sums) {
  return {static_cast<const double*>(slice_sums), volume.size.z,
          1 / static_cast<double>(volume.voxels())};
}

}  // namespace volfilt::gpu::gradients
