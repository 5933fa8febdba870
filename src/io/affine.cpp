#include "io/affine.h"

#include <cmath>

namespace volfilt::io {

double length(const Vector3& a) {
  return std::sqrt(dot(a, a));
}

Vector3 unit(const Vector3& a) {
  const double size = length(a);
  return {a[0] / size, a[1] / size, a[2] / size};
}

bool is_valid(const AffineMap& affine) {
  const auto [x, y, z] = affine.directions();
  return std::isfinite(length(affine.shift)) && std::abs(dot(cross(x, y), z)) > 1e-6;
}

AffineMap with_slice_normal(const AffineMap& affine) {
  const auto [x, y, z] = affine.axes();
  return length(z) == 0 ? AffineMap::of_axes({x, y, unit(cross(x, y))}, affine.shift) : affine;
}

}  // namespace volfilt::io
