// The gradient's magnitude, and the diffusion that it steers.

#include "kernels/primitives.h"
#include "kernels/stencil.cuh"
#include "volfilt/detail/stencils.h"

namespace volfilt::gpu {
namespace {

template <class T>
using GradientTuning =
    stencil::Tuning<T, Tile<32 * kVector<T>, 32>, RowsPerThread<4>, Stages<3>, MinBlocks<1>>;
template <class T>
using DiffusionTuning =
    stencil::Tuning<T, Tile<32 * kVector<T>, 16>, RowsPerThread<2>, Stages<3>, MinBlocks<2>>;

/// For a number far from both ends of the range. It is `sqrt` without its test for the others.
__device__ float ordinary_root(float square) {
  float inverse = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
  const float root = square * inverse;
  return fmaf(fmaf(-root, root, square), inverse / 2, root);
}

__device__ double ordinary_root(double square) {
  return sqrt(square);
}

template <class T>
struct GradientLength {
  std::array<T, 3> scale;

  template <class Cube>
  __device__ T operator()(const Cube& u) const {
    constexpr T kLargest = std::is_same_v<T, float> ? 0x1p100 : 0x1p900;
    const T square = detail::SquaredGradient<T>{scale}(u);
    if (square > 1 / kLargest && square < kLargest) return ordinary_root(square);
    return detail::GradientLength<T>{scale}(u);
  }
};

/// The sum over a warp, in a fixed order, in its first lane.
__device__ double warp_sum(double value) {
  for (int gap = kLanes / 2; gap > 0; gap /= 2) value += __shfl_down_sync(0xffffffff, value, gap);
  return value;
}

/// The job of summing the squared gradient. Each warp leaves a sum of its own, so that no bit
/// depends on the order in which blocks run.
template <class T>
struct SumSquaredGradient {
  detail::SquaredGradient<double> squared;
  double* sums;

  struct Sink {
    int2 inside;
    double sum = 0;

    template <int Rows>
    __device__ void write_slice(const double (&values)[Rows][kVector<T>]) {
#pragma unroll
      for (int y = 0; y < Rows; ++y) {
#pragma unroll
        for (int x = 0; x < kVector<T>; ++x) {
          if (x < inside.x && y < inside.y) sum += values[y][x];
        }
      }
    }
  };

  __device__ auto formula() const {
    return squared;
  }

  template <class Shape>
  __device__ Sink sink(const Target<T>& target, int3 first) const {
    return {{target.size.x - first.x, target.size.y - first.y}};
  }

  __device__ void finish(const Sink& sink) const {
    const double sum = warp_sum(sink.sum);
    const std::int64_t thread = std::int64_t{blockIdx.x} * blockDim.x + threadIdx.x;
    if (thread % kLanes == 0) sums[thread / kLanes] = sum;
  }
};

/// One warp replaces the first sum with the root of their mean over `voxels`.
__global__ void __launch_bounds__(kLanes)
    root_of_mean(double* sums, std::int64_t count, double voxels) {
  double sum = 0;
  for (std::int64_t i = threadIdx.x; i < count; i += kLanes) sum += sums[i];
  sum = warp_sum(sum);
  if (threadIdx.x == 0) sums[0] = std::sqrt(sum / voxels);
}

template <class T>
struct MakeDiffusionUpdate {
  PerAxis scale;
  double time_step;
  double conductance;
  const double* measured;  ///< If not null, it replaces `typical_gradient`.
  double typical_gradient;

  __device__ auto operator()() const {
    return detail::DiffusionUpdate<T>::make(scale, time_step, conductance,
                                            measured != nullptr ? *measured : typical_gradient);
  }
};

template <class T>
void diffuse(const Queue& queue, const Diffusion& op, const ConstView& input, const View& output) {
  MakeDiffusionUpdate<T> maker{op.scale, op.time_step, op.conductance, nullptr, 0};
  std::shared_ptr<void> memory;
  if (op.typical_gradient) {
    maker.typical_gradient = *op.typical_gradient;
  } else {
    std::int64_t count = 0;
    stencil::run<GradientTuning<T>>(queue, Boundary::Clamp, input, output, [&](std::int64_t warps) {
      count = warps;
      memory = queue.allocate(warps * sizeof(double));
      return SumSquaredGradient<T>{{op.scale}, static_cast<double*>(memory.get())};
    });
    auto* sums = static_cast<double*>(memory.get());
    Launcher(queue, root_of_mean, kLanes)(1, sums, count, static_cast<double>(input.box.voxels()));
    maker.measured = sums;
  }
  stencil::run<DiffusionTuning<T>>(
      queue, Boundary::Clamp, input, output,
      [&](std::int64_t /*warps*/) { return stencil::Store<MakeDiffusionUpdate<T>>{maker}; });
}

}  // namespace

void filter(const Queue& queue, const GradientMagnitude& op, const ConstView& input,
            const View& output) {
  visit_real_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    const GradientLength<T> length{detail::narrowed<T>(op.scale)};
    stencil::store<GradientTuning<T>>(queue, length, op.boundary, input, output);
  });
}

void filter(const Queue& queue, const detail::DiffusionStep& op, const ConstView& input,
            const View& output) {
  visit_real_type(input.type,
                  [&](auto zero) { diffuse<decltype(zero)>(queue, op.settings, input, output); });
}

}  // namespace volfilt::gpu
