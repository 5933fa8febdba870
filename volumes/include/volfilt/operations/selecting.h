#pragma once

#include "volfilt/operations/common.h"

namespace volfilt {

/// The middle value of the box of `2 * radius + 1` voxels round each one. The faces are clamped,
/// and NaN sorts last.
struct Median {
  Index3 radius{1, 1, 1};

  void validate() const;
  Reach reach() const { return {radius}; }
  std::string describe() const;
};

/// The largest or the smallest value round each voxel. What lies beyond the faces never wins, and
/// nor does NaN unless there is nothing else.
struct Morphology {
  enum class Kind { Dilate, Erode };
  enum class Shape {
    Box,
    Ball,  ///< ITK's: the ellipsoid whose semi-axes are half a voxel longer than the radius.
  };

  Kind kind = Kind::Dilate;
  Index3 radius{1, 1, 1};
  Shape shape = Shape::Box;

  /// How far the shape reaches along x in the row at these offsets. Negative if not at all.
  std::int64_t half_width(std::int64_t y, std::int64_t z) const;

  void validate() const;
  Reach reach() const { return {radius}; }
  std::string describe() const;
};

}  // namespace volfilt
