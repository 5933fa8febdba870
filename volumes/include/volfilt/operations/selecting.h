#pragma once

#include <optional>

#include "volfilt/operations/common.h"

namespace volfilt {

/// The middle value of the box of `2 * radius + 1` voxels round each one. The faces are clamped,
/// and NaN sorts last.
struct Median {
  Index3 radius{1, 1, 1};

  void validate() const;
  Reach reach() const { return {radius}; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// The largest or the smallest value round each voxel. What lies beyond the faces never wins, and
/// nor does NaN unless there is nothing else.
struct Morphology {
  enum class Kind {
    Dilate,
    Erode,
    Close,  ///< The one and then the other, with room to grow beyond the faces: ITK's safe border.
  };
  enum class Shape {
    Box,
    Ball,   ///< An ellipsoid.
    Cross,  ///< A line along each axis.
  };

  Kind kind = Kind::Dilate;
  Index3 radius{1, 1, 1};
  Shape shape = Shape::Box;

  /// A ball's, in voxels, with `radius` as their whole part. Unset, the ball is ITK's, whose
  /// semi-axes are half a voxel longer than the radius.
  std::optional<PerAxis> semi_axes = {};

  /// How often it dilates, and how often it erodes.
  std::int64_t iterations = 1;

  /// How far all its dilations reach, or all its erosions.
  Index3 reach_of_half() const {
    return {iterations * radius.x, iterations * radius.y, iterations * radius.z};
  }

  /// `semi_axes`, or else those of ITK's ball.
  PerAxis ball_semi_axes() const;

  /// How far the shape reaches along x in the row at these offsets. Negative if not at all.
  std::int64_t half_width(std::int64_t y, std::int64_t z) const;

  void validate() const;
  Reach reach() const {
    return {reach_of_half() + (kind == Kind::Close ? reach_of_half() : Index3{})};
  }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

}  // namespace volfilt
