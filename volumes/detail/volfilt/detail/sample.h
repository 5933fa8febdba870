#pragma once

#include <vector>

#include "volfilt/description.h"
#include "volfilt/detail/path.h"

namespace volfilt::detail {

/// Whether each axis of a map's result follows the same axis of its argument, and no other.
constexpr bool is_diagonal(const AffineMap& map) {
  const auto& [x, y, z] = map.rows;
  return x[1] == 0 && x[2] == 0 && y[0] == 0 && y[2] == 0 && z[0] == 0 && z[1] == 0;
}

/// How an input is read at a continuous index.
struct Sampling {
  Interpolation interpolation = Interpolation::Linear;
  Box faces = {};                      ///< No index in it is negative.
  double fill = 0;                     ///< The value beyond them.
  std::array<bool, 3> on_voxels = {};  ///< The axes along which there is nothing to interpolate.
  bool is_padded = false;  ///< If not, the image goes on beyond the faces as it is at them.

  /// Whether it only picks voxels, and so takes any type.
  constexpr bool selects() const {
    return interpolation == Interpolation::Nearest || interpolation == Interpolation::Label;
  }

  /// How far from a position the voxels that it reads may lie.
  constexpr int radius() const {
    if (interpolation == Interpolation::Sinc) return 3;
    return interpolation == Interpolation::Cubic ? 2 : 1;
  }
};

/// The primitive that interpolates. The output's box need not lie in the input's, at whose faces
/// the voxels that it reads are clamped. Both have one type: a real one, unless it selects.
struct Sample {
  Sampling sampling;
  AffineMap straight;            ///< From an index of the output to one of the input,
  std::vector<Bend> bends = {};  ///< unless it goes through these.

  bool runs_along_axes() const { return bends.empty() && is_diagonal(straight); }

  /// Whether there is one bend, with a vector for each voxel of this region of the output.
  bool has_one_field_on(const Box& region) const {
    return bends.size() == 1 && bends[0].has_voxels_at(region);
  }
};

}  // namespace volfilt::detail
