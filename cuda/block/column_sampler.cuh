#pragma once

#include "volfilt/detail/sampler.h"

namespace volfilt::gpu {

/// `__ldg`, also for the real types of 16 bits.
template <class T>
__device__ T read_only(const T* voxel) {
  if constexpr (detail::kIsHalf<T>) {
    return {__ldg(&voxel->bits)};
  } else {
    return __ldg(voxel);
  }
}

/// One thread's outputs under a diagonal map: `Rows` neighbours along y, marching along z. It keeps
/// the planes that the next slices share, so enlarging reads each input only a few times.
template <class Interpolant, int Rows, class Stored = typename Interpolant::Value>
class ColumnSampler {
 public:
  using Sampler = detail::Sampler<Interpolant, Stored>;
  using Taps = typename Sampler::Taps;
  using Value = typename Sampler::Value;

  /// `x` and `y` are the first output's. Rows past `last_y` repeat that one.
  __device__ ColumnSampler(const Sampler& sampler, const AffineMap& map, int x, int y, int last_y)
      : sampler_(sampler), x_(sampler.taps(map, x, 0)) {
#pragma unroll
    for (int row = 0; row < Rows; ++row) y_[row] = sampler.taps(map, min(y + row, last_y), 1);
    restart(sampler.first_voxel());
  }

  /// On a volume like the sampler's.
  __device__ void restart(const Stored* data) {
    data_ = data;
    held_ = kNone;
  }

  /// No slice's taps may lie before those of the last.
  __device__ void advance_to(const Taps& z) {
    if (!z.inside) return;
#pragma unroll 1
    for (int slice = max(z.first, held_ + kTaps); slice < z.first + kTaps; ++slice) {
      const Stored* const voxels = data_ + sampler_.clamped(slice, 2) * sampler_.slice_pitch;
#pragma unroll
      for (int row = 0; row < Rows; ++row) {
#pragma unroll
        for (int k = 1; k < kTaps; ++k) planes_[row][k - 1] = planes_[row][k];
        planes_[row][kTaps - 1] =
            Interpolant::in_plane(x_.weights, y_[row].weights, [&](int i, int j) -> Value {
              const Stored* const line =
                  voxels + sampler_.clamped(y_[row].first + j, 1) * sampler_.row_pitch;
              return read_only(line + sampler_.clamped(x_.first + i, 0));
            });
      }
    }
    held_ = z.first;
  }

  __device__ Value value(int row, const Taps& z) const {
    const Value value =
        sampler_.interpolant.across(planes_[row], x_.weights, y_[row].weights, z.weights);
    return x_.inside && y_[row].inside && z.inside ? value : sampler_.fill;
  }

 private:
  static constexpr int kTaps = Interpolant::kTaps;
  static constexpr int kNone = INT_MIN;

  const Sampler& sampler_;
  Taps x_;
  Taps y_[Rows];
  const Stored* data_;
  int held_;  ///< The slice of the first plane.
  std::array<typename Interpolant::Plane, kTaps> planes_[Rows] = {};
};

}  // namespace volfilt::gpu
