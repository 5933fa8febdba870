#pragma once

#include <cmath>
#include <limits>
#include <type_traits>

#include "volfilt/detail/nlmeans.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// The arithmetic of `PatchMeans`, for host and device. docs/nlmeans.md gives it in words.
template <class T>
class Likeness {
 public:
  /// A pair of patches weighs `clamp(kIntercept - kSlope * distance, 0, 1)` squared, where noise
  /// alone gives a distance of 1. That is cheaper than an exponential, and ends at exactly 0.
  static constexpr T kIntercept = T(1.5);
  static constexpr T kSlope = T(0.5);
  /// Of a patch with itself.
  static constexpr T kOwnWeight = T(0.25);

  /// Stands for a voxel that is missing. It is unlike every other, and its square is finite.
  static constexpr T kMissing = std::is_same_v<T, float> ? T(0x1p60) : T(0x1p500);

  explicit Likeness(const PatchMeans& op)
      : slope_(static_cast<T>(kSlope / (2 * op.guide_variance * window_voxels(op.patch_radius)))),
        own_weight_(static_cast<T>(kOwnWeight * window_voxels(op.patch_radius))),
        rician_(op.rician) {}

  /// What patches compare at a voxel. Next to a missing one the guide has no value of its own.
  static constexpr T compared(T value, T guide) {
    return !is_present(value) ? kMissing : is_present(guide) ? guide : value;
  }

  /// What is averaged. A missing voxel never has a weight.
  constexpr T averaged(T value) const {
    return !is_usable(value) ? 0 : rician_ ? value * value : value;
  }

  /// What turns a patch's sum of squared differences into `kSlope * distance`.
  constexpr T slope_at(T noise) const {
    return is_noisy(noise) ? slope_ / (noise * noise) : std::numeric_limits<T>::max();
  }

  /// From the weighted sum of a voxel's neighbours, and the sum of their weights.
  constexpr T restored(T own, T noise, T sum, T weights) const {
    if (!is_usable(own) || !is_noisy(noise)) return own;
    const T mean = (sum + own_weight_ * averaged(own)) / (weights + own_weight_);
    if (!rician_) return mean;
    const T square = mean - 2 * noise * noise;
    return square > 0 ? std::sqrt(square) : 0;
  }

 private:
  static constexpr T kLargest = kMissing / 1024;

  static constexpr bool is_present(T value) { return std::abs(value) < kLargest; }
  static constexpr bool is_noisy(T noise) { return noise > 1 / kLargest && noise < kLargest; }

  /// No magnitude is negative, and its square would hide the sign.
  constexpr bool is_usable(T value) const { return is_present(value) && !(rician_ && value < 0); }

  T slope_;
  T own_weight_;
  bool rician_;
};

/// Calls `visit(offset)` for each neighbour within `radius` that comes later in memory. The others
/// are the opposites of these.
template <class Visitor>
void for_each_later_neighbour(Index3 radius, const Visitor& visit) {
  for (Index3 offset; offset.z <= radius.z; ++offset.z) {
    for (offset.y = offset.z > 0 ? -radius.y : 0; offset.y <= radius.y; ++offset.y) {
      const bool is_own_row = offset.z == 0 && offset.y == 0;
      for (offset.x = is_own_row ? 1 : -radius.x; offset.x <= radius.x; ++offset.x) visit(offset);
    }
  }
}

}  // namespace volfilt::detail
