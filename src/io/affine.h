#pragma once

#include "volfilt/affine_map.h"

namespace volfilt::io {

using Vector3 = PerAxis;

constexpr double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
constexpr Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
constexpr Vector3 scaled(const Vector3& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
}
constexpr Vector3 plus(const Vector3& a, const Vector3& b) {
  return {a[0] + b[0], a[1] + b[1], a[2] + b[2]};
}
constexpr Vector3 minus(const Vector3& a, const Vector3& b) {
  return {a[0] - b[0], a[1] - b[1], a[2] - b[2]};
}
double length(const Vector3& a);
Vector3 unit(const Vector3& a);

/// Turns RAS coordinates (NIfTI) into LPS (MetaImage, DICOM), and back. Zeros stay positive.
constexpr Vector3 swap_ras_lps(const Vector3& a) {
  return {0 - a[0], 0 - a[1], a[2]};
}

/// Whether all is finite and the axes span space.
bool is_valid(const AffineMap& affine);

/// Gives a single slice whose file has no third axis its normal, 1 mm long.
AffineMap with_slice_normal(const AffineMap& affine);

}  // namespace volfilt::io
