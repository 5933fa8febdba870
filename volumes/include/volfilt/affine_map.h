#pragma once

#include <array>
#include <string>

#include "volfilt/geometry.h"

namespace volfilt {

/// One number for each of x, y and z.
using PerAxis = std::array<double, 3>;

/// A linear map and then a shift. One that places a grid takes a voxel's index to its centre, in mm
/// towards the patient's right, anterior and superior. Its axes may be sheared.
struct AffineMap {
  std::array<PerAxis, 3> rows = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  PerAxis shift = {};

  /// The map that takes a step along each axis to these vectors.
  static constexpr AffineMap of_axes(const std::array<PerAxis, 3>& axes,
                                     const PerAxis& origin = {}) {
    return {AffineMap{axes}.axes(), origin};
  }

  constexpr PerAxis operator()(const PerAxis& point) const {
    PerAxis result = shift;
    for (int i = 0; i < 3; ++i) {
      for (int j = 0; j < 3; ++j) result[i] += rows[i][j] * point[j];
    }
    return result;
  }

  double determinant() const;
  /// Throws `InvalidArgument` if there is none.
  AffineMap inverse() const;
  /// The map that applies `first`, and then this one.
  AffineMap after(const AffineMap& first) const;

  /// Where a step along each axis leads: the columns.
  constexpr std::array<PerAxis, 3> axes() const {
    const auto& [x, y, z] = rows;
    return {{{x[0], y[0], z[0]}, {x[1], y[1], z[1]}, {x[2], y[2], z[2]}}};
  }

  /// The lengths of the axes.
  Spacing spacing() const;
  /// The axes at unit length.
  std::array<PerAxis, 3> directions() const;
  /// The side of the patient that each axis runs towards, such as "RAS".
  std::string orientation() const;
};

}  // namespace volfilt
