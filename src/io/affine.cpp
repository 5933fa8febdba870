#include "io/affine.h"

#include <algorithm>
#include <cmath>

namespace volfilt::io {

double length(const Vector3& a) {
  return std::sqrt(dot(a, a));
}

Vector3 unit(const Vector3& a) {
  const double size = length(a);
  return {a[0] / size, a[1] / size, a[2] / size};
}

Spacing Affine::spacing() const {
  return {length(axes[0]), length(axes[1]), length(axes[2])};
}

std::array<Vector3, 3> Affine::directions() const {
  return {unit(axes[0]), unit(axes[1]), unit(axes[2])};
}

bool Affine::is_valid() const {
  const auto [x, y, z] = directions();
  return std::isfinite(length(origin)) && std::abs(dot(cross(x, y), z)) > 1e-6;
}

std::string Affine::orientation() const {
  // The best-aligned pair of an axis and a side goes first, so that no side is named twice.
  std::array<Vector3, 3> left = directions();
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
    for (Vector3& other : left) other[side] = 0;
  }
  return letters;
}

void Affine::complete_slice() {
  if (length(axes[2]) == 0) axes[2] = unit(cross(axes[0], axes[1]));
}

}  // namespace volfilt::io
