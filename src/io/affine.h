#pragma once

#include <array>
#include <string>

#include "volfilt/geometry.h"

namespace volfilt::io {

using Vector3 = std::array<double, 3>;

constexpr double dot(const Vector3& a, const Vector3& b) {
  return a[0] * b[0] + a[1] * b[1] + a[2] * b[2];
}
constexpr Vector3 cross(const Vector3& a, const Vector3& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}
constexpr Vector3 scaled(const Vector3& a, double factor) {
  return {a[0] * factor, a[1] * factor, a[2] * factor};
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

/// Where voxels lie: the centre of (i, j, k) is `origin + i axes[0] + j axes[1] + k axes[2]`, in mm
/// towards the patient's right, anterior and superior. The axes may be sheared.
struct Affine {
  std::array<Vector3, 3> axes = {{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  Vector3 origin = {};

  Spacing spacing() const;

  /// The axes at unit length.
  std::array<Vector3, 3> directions() const;

  /// Whether all is finite and the axes span space.
  bool is_valid() const;

  /// The side of the patient that each axis runs towards, such as "RAS".
  std::string orientation() const;

  /// Gives a single slice whose file has no third axis its normal, 1 mm long.
  void complete_slice();
};

}  // namespace volfilt::io
