#pragma once

#include "kernels/stencil.cuh"
#include "volfilt/detail/stencils.h"

// The gradient's length, as a stencil's formula.
namespace volfilt::gpu::gradients {

template <class T>
using GradientTuning =
    stencil::Tuning<T, Tile<kLanes * kVector<T>, 32>, RowsPerThread<4>, Stages<3>, MinBlocks<1>>;

/// For a number far from both ends of the range. It is `sqrt` without its test for the others.
__device__ inline float ordinary_root(float square) {
  float inverse = 0;
  asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(inverse) : "f"(square));
  const float root = square * inverse;
  return fmaf(fmaf(-root, root, square), inverse / 2, root);
}

__device__ inline double ordinary_root(double square) {
  return sqrt(square);
}

template <class T>
struct GradientLength {
  std::array<T, 3> scale;

  template <class Cube>
  __device__ T operator()(const Cube& u) const {
    return detail::GradientLength<T>{scale}(u);
  }
};

/// The quick way comes first for all, since a branch for each voxel would make them wait in turn.
template <class T, class Shape, class Results>
__device__ void fill_patch(const GradientLength<T>& length, const stencil::Slices<Shape>& slices,
                           Results& results) {
  constexpr T kLargest = std::is_same_v<T, float> ? 0x1p100 : 0x1p900;
  bool are_ordinary = true;
  for_each_voxel(slices, results, [&](T& result, const auto& u) {
    const T square = detail::SquaredGradient<T>{length.scale}(u);
    const bool is_ordinary = (square > 1 / kLargest) & (square < kLargest);
    const T root = ordinary_root(square);
    result = is_ordinary ? root : -1;
    are_ordinary &= is_ordinary;
  });
  if (are_ordinary) return;
  for_each_voxel(slices, results, [&](T& result, const auto& u) {
    if (result < 0) result = length(u);
  });
}

}  // namespace volfilt::gpu::gradients
