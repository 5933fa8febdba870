#pragma once

#include "volfilt/view.h"

namespace volfilt::detail {

/// Blockwise non-local means, as a primitive. What lies beyond the input's faces is missing.
/// `likeness.h` has its arithmetic.
struct PatchMeans {
  Index3 patch_radius;
  Index3 search_radius;
  bool rician = false;

  /// The patches are compared in this blur of the input. It has the input's type, and covers the
  /// part of the input that is within `halo()` of the output.
  ConstView guide = {};
  double guide_variance = 1;  ///< The share of the noise's variance that is left in it.

  /// The standard deviation, unless the map has data. That has the input's type, and covers the
  /// part of the input that is within `noise_halo()` of the output.
  double noise = 0;
  ConstView noise_map = {};

  ConstView mask = {};  ///< If it has data, it is uint8 and covers the output.

  /// How far from a voxel the patches that hold it reach.
  constexpr Index3 overlap() const { return patch_radius + patch_radius; }
  constexpr Index3 halo() const { return overlap() + search_radius; }

  /// A pair of patches takes the noise from halfway between them, so that it has one weight for
  /// both. This is the way there along an axis, rounded down.
  template <class Int>
  static constexpr Int halfway(Int offset) {
    return (offset - (offset & 1)) / 2;
  }
  static constexpr Index3 halfway(Index3 offset) {
    return {halfway(offset.x), halfway(offset.y), halfway(offset.z)};
  }
  constexpr Index3 noise_halo() const { return patch_radius - halfway(Index3{} - search_radius); }
};

}  // namespace volfilt::detail
