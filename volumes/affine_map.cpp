#include "volfilt/affine_map.h"

#include <cmath>

#include "volfilt/error.h"

namespace volfilt {

double AffineMap::determinant() const {
  const auto& [a, b, c] = rows;
  return (b[1] * c[2] - b[2] * c[1]) * a[0] + (c[1] * a[2] - c[2] * a[1]) * b[0] +
         (a[1] * b[2] - a[2] * b[1]) * c[0];
}

AffineMap AffineMap::inverse() const {
  AffineMap result;
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      const PerAxis& a = rows[(j + 1) % 3];
      const PerAxis& b = rows[(j + 2) % 3];
      result.rows[i][j] = a[(i + 1) % 3] * b[(i + 2) % 3] - a[(i + 2) % 3] * b[(i + 1) % 3];
    }
  }
  const double volume = determinant();
  if (!std::isnormal(volume)) throw InvalidArgument("a grid's axes do not span space");
  for (PerAxis& row : result.rows) {
    for (double& entry : row) entry /= volume;
  }
  result.shift = result({-shift[0], -shift[1], -shift[2]});
  return result;
}

AffineMap AffineMap::after(const AffineMap& first) const {
  AffineMap result{{}, (*this)(first.shift)};
  for (int i = 0; i < 3; ++i) {
    for (int j = 0; j < 3; ++j) {
      for (int k = 0; k < 3; ++k) result.rows[i][j] += rows[i][k] * first.rows[k][j];
    }
  }
  return result;
}

Spacing AffineMap::spacing() const {
  Spacing lengths{};
  for (int axis = 0; axis < 3; ++axis) {
    const auto [x, y, z] = axes()[axis];
    lengths[axis] = std::sqrt(x * x + y * y + z * z);
  }
  return lengths;
}

std::array<PerAxis, 3> AffineMap::directions() const {
  std::array<PerAxis, 3> units = axes();
  const Spacing lengths = spacing();
  for (int axis = 0; axis < 3; ++axis) {
    for (double& component : units[axis]) component /= lengths[axis];
  }
  return units;
}

std::string AffineMap::orientation() const {
  // The best-aligned pair of an axis and a side goes first, so that no side is named twice.
  std::array<PerAxis, 3> left = directions();
  std::string letters = "???";
  for (int round = 0; round < 3; ++round) {
    int axis = 0;
    int side = 0;
    for (int i = 0; i < 9; ++i) {
      if (std::abs(left[i / 3][i % 3]) <= std::abs(left[axis][side])) continue;
      axis = i / 3;
      side = i % 3;
    }
    if (left[axis][side] == 0) break;
    letters[axis] = (left[axis][side] > 0 ? "RAS" : "LPI")[side];
    left[axis] = {};
    for (PerAxis& other : left) other[side] = 0;
  }
  return letters;
}

}  // namespace volfilt
