#include "io/nifti/geometry.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::nifti {
namespace {

using detail::axis_name;
using detail::text;
using Rotation = std::array<Vector3, 3>;  // Columns.

constexpr std::int64_t kScannerSpace = 1;
constexpr std::int64_t kLengthUnitBits = 0x07;
enum Unit { Metre = 1, Millimetre, Micron, Second = 8, Millisecond = 16, Microsecond = 24 };

double mm_per_unit(const Header& header) {
  const auto unit = header.xyzt_units & kLengthUnitBits;
  return unit == Metre ? 1e3 : unit == Micron ? 1e-3 : 1;
}

/// 0 for Hz, ppm and rad/s, whose axis is a spectrum.
double seconds_per_unit(const Header& header) {
  const auto unit = header.xyzt_units & 0x38;
  if (unit > Microsecond) return 0;
  return unit == Millisecond ? 1e-3 : unit == Microsecond ? 1e-6 : 1;
}

bool is_rotation(const Vector3& quatern) {
  return dot(quatern, quatern) < 1.001;
}

Rotation rotation_of(const Vector3& quatern) {
  const double squares = dot(quatern, quatern);
  // Near a half turn, what is left for the first component is only the rounding of the others.
  const bool half_turn = 1 - squares < 1e-7;
  const double a = half_turn ? 0 : std::sqrt(1 - squares);
  const auto [b, c, d] = half_turn ? scaled(quatern, 1 / std::sqrt(squares)) : quatern;
  return {{{a * a + b * b - c * c - d * d, 2 * (b * c + a * d), 2 * (b * d - a * c)},
           {2 * (b * c - a * d), a * a + c * c - b * b - d * d, 2 * (c * d + a * b)},
           {2 * (b * d + a * c), 2 * (c * d - a * b), a * a + d * d - b * b - c * c}}};
}

Vector3 quatern_of(const Rotation& rotation) {
  // Each row is the quaternion times four times one of its components. The longest is the surest.
  const auto& [x, y, z] = rotation;
  const std::array<std::array<double, 4>, 4> rows = {{
      {1 + x[0] + y[1] + z[2], y[2] - z[1], z[0] - x[2], x[1] - y[0]},
      {y[2] - z[1], 1 + x[0] - y[1] - z[2], x[1] + y[0], z[0] + x[2]},
      {z[0] - x[2], x[1] + y[0], 1 - x[0] + y[1] - z[2], y[2] + z[1]},
      {x[1] - y[0], z[0] + x[2], y[2] + z[1], 1 - x[0] - y[1] + z[2]},
  }};
  int best = 0;
  for (int i = 1; i < 4; ++i) best = rows[i][i] > rows[best][best] ? i : best;
  const auto [a, b, c, d] = rows[best];
  return scaled({b, c, d}, (a < 0 ? -1 : 1) / std::sqrt(a * a + b * b + c * c + d * d));
}

/// Directions at right angles that keep the x axis, the slices' plane and the handedness.
Rotation squared_up(const AffineMap& affine) {
  const auto [x, y, z] = affine.directions();
  const Vector3 normal = unit(cross(x, y));
  return {x, cross(normal, x), scaled(normal, dot(normal, z) < 0 ? -1 : 1)};
}

double least_spacing(const AffineMap& affine) {
  const Spacing spacing = affine.spacing();
  return *std::min_element(spacing.begin(), spacing.end());
}

/// How far off square the axes are, in radians, if rounding explains it. Unset for real shear.
std::optional<double> skew_of_rounding(const AffineMap& affine, Index3 size) {
  constexpr double kRoundedDirection = 2.5e-3;  // Cosines with three decimals.
  constexpr double kRoundedPosition = 0.25;     // In voxels. It tilts a thin stack by more.
  const Rotation square = squared_up(affine);
  double largest = 0;
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] == 1) continue;
    const double skew = length(minus(affine.directions()[axis], square[axis]));
    const double far_shift = skew * affine.spacing()[axis] * static_cast<double>(size[axis] - 1);
    if (skew > kRoundedDirection && far_shift > kRoundedPosition * least_spacing(affine)) {
      return std::nullopt;
    }
    largest = std::max(largest, skew);
  }
  return largest;
}

bool is_usable(double pixdim) {
  return std::isfinite(pixdim) && pixdim != 0;
}

Spacing stored_spacing(const Header& header) {
  const auto along = [&](int axis) {
    return is_usable(header.pixdim[axis + 1]) ? std::abs(header.pixdim[axis + 1]) : 1;
  };
  return {along(0), along(1), along(2)};
}

AffineMap unoriented(const Spacing& spacing) {
  return {{{{spacing[0], 0, 0}, {0, spacing[1], 0}, {0, 0, spacing[2]}}}, {}};
}

Spacing spacing_from_pixdim(const Header& header, StoredVolume& volume) {
  for (int axis = 0; axis < 3; ++axis) {
    const double stored = header.pixdim[axis + 1];
    const std::string fact = text("the spacing along ", axis_name(axis), " is ", stored);
    if (!is_usable(stored) && volume.info.size[axis] > 1) {
      throw Error(fact + "; correct pixdim in the header");
    }
    if (stored < 0 && header.qform_code > 0)
      volume.warnings.push_back(fact + "; ignoring its sign");
  }
  return stored_spacing(header);
}

AffineMap stored_sform(const Header& header) {
  AffineMap affine;
  for (std::size_t row = 0; row < 3; ++row) {
    std::copy_n(&header.srow[4 * row], 3, affine.rows[row].begin());
    affine.shift[row] = header.srow[4 * row + 3];
  }
  return header.grid_size().z == 1 ? with_slice_normal(affine) : affine;
}

AffineMap from_sform(const Header& header, StoredVolume& volume) {
  const AffineMap affine = stored_sform(header);
  for (int axis = 0; axis < 3; ++axis) {
    const double spacing = affine.spacing()[axis];
    const double pixdim = std::abs(header.pixdim[axis + 1]);
    if (volume.info.size[axis] > 1 && std::abs(pixdim - spacing) > 0.01 * spacing) {
      volume.warnings.push_back(text("the spacing along ", axis_name(axis), " is ", spacing,
                                     " in the sform but ", pixdim, " in pixdim; using the sform"));
      break;
    }
  }
  return affine;
}

AffineMap from_qform(const Header& header, Spacing spacing) {
  Rotation axes = rotation_of(header.quatern);
  if (header.pixdim[0] < 0) spacing[2] = -spacing[2];
  for (int axis = 0; axis < 3; ++axis) axes[axis] = scaled(axes[axis], spacing[axis]);
  return AffineMap::of_axes(axes, header.qoffset);
}

AffineMap from_qform_or_spacing(const Header& header, StoredVolume& volume) {
  const Spacing spacing = spacing_from_pixdim(header, volume);
  if (header.qform_code <= 0) return unoriented(spacing);
  if (is_rotation(header.quatern)) return from_qform(header, spacing);
  throw Error("the qform is no rotation, so the orientation is unknown");
}

bool qform_agrees(const Header& header, const AffineMap& sform, Index3 size) {
  constexpr double kRoundedQuaternion = 1.5e-3;  // In radians: float32's, near a half turn.
  constexpr double kRoundedOrigin = 0.1;         // In voxels.
  if (!is_rotation(header.quatern)) return false;
  const auto pixdim = [&](int axis) { return std::abs(header.pixdim[axis + 1]); };
  const AffineMap qform = from_qform(header, {pixdim(0), pixdim(1), pixdim(2)});
  const double tolerance = kRoundedQuaternion + skew_of_rounding(sform, size).value_or(0);
  for (int axis = 0; axis < 3; ++axis) {
    const double apart = length(minus(qform.axes()[axis], sform.axes()[axis]));
    if (size[axis] > 1 && !(apart <= tolerance * sform.spacing()[axis])) return false;
  }
  return length(minus(qform.shift, sform.shift)) <= kRoundedOrigin * least_spacing(sform);
}

/// Whether the quaternion, rounded to float32, keeps every voxel in place. Near a half turn it
/// cannot.
bool qform_holds(Header header, const AffineMap& affine, Index3 size) {
  constexpr double kDrift = 0.02;  // In voxels.
  for (double& part : header.quatern) part = static_cast<float>(part);
  const AffineMap qform = from_qform(header, affine.spacing());
  double drift = 0;
  for (int axis = 0; axis < 3; ++axis) {
    const double apart = length(minus(qform.axes()[axis], affine.axes()[axis]));
    drift += apart * static_cast<double>(size[axis] - 1);
  }
  return drift <= kDrift * least_spacing(affine);
}

void set_spacing(Header& header, const AffineMap& affine) {
  for (int axis = 0; axis < 3; ++axis) header.pixdim[axis + 1] = affine.spacing()[axis];
}

void set_sform(Header& header, std::int64_t code, const AffineMap& affine) {
  header.sform_code = code;
  for (std::size_t row = 0; row < 3; ++row) {
    std::copy_n(affine.rows[row].begin(), 3, &header.srow[4 * row]);
    header.srow[4 * row + 3] = affine.shift[row];
  }
}

/// Also sets the spacing, which is part of it. Does nothing if the axes are sheared.
void set_qform(Header& header, std::int64_t code, const AffineMap& affine, Index3 size) {
  if (!skew_of_rounding(affine, size)) return;
  const auto [x, y, z] = squared_up(affine);
  header.qform_code = code;
  header.pixdim[0] = dot(cross(x, y), z) < 0 ? -1 : 1;
  header.quatern = quatern_of({x, y, scaled(z, header.pixdim[0])});
  header.qoffset = affine.shift;
  set_spacing(header, affine);
}

void clear_forms(Header& header) {
  header.qform_code = header.sform_code = 0;
  header.quatern = header.qoffset = {};
  header.srow = {};
}

}  // namespace

void read_geometry(const Header& header, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  const bool sform = header.sform_code > 0;
  info.oriented = sform || header.qform_code > 0;
  info.affine = sform ? from_sform(header, volume) : from_qform_or_spacing(header, volume);
  if (sform && header.qform_code > 0 && !qform_agrees(header, info.affine, info.size)) {
    volume.warnings.emplace_back(
        "its qform and sform disagree; using the sform, though ITK and ANTs may use the qform");
  }
  for (Vector3& row : info.affine.rows) row = scaled(row, mm_per_unit(header));
  info.affine.shift = scaled(info.affine.shift, mm_per_unit(header));
  if (!is_valid(info.affine)) {
    throw Error(text("the ", sform ? "sform" : "qform",
                     " is flat or not finite, so the orientation is unknown; correct the header"));
  }

  if (info.dimensions < 4) return;
  const auto seconds = [&](double time) {
    return std::isfinite(time) ? time * seconds_per_unit(header) : 0;
  };
  info.frame_interval = std::max(0.0, seconds(header.pixdim[4]));
  info.first_frame_time = seconds(header.toffset);
}

void write_geometry(const VolumeInfo& info, Header& header) {
  set_spacing(header, info.affine);
  header.xyzt_units = Millimetre;
  if (info.dimensions >= 4) {
    header.xyzt_units |= Second;
    header.pixdim[4] = info.frame_interval;
    header.toffset = info.first_frame_time;
  }
  if (!info.oriented) return;
  set_sform(header, kScannerSpace, info.affine);
  set_qform(header, kScannerSpace, info.affine, info.size);
}

void copy_geometry(const Header& from, Header& to) {
  to.qform_code = from.qform_code;
  to.sform_code = from.sform_code;
  to.quatern = from.quatern;
  to.qoffset = from.qoffset;
  to.srow = from.srow;
  std::copy_n(from.pixdim.begin(), 4, to.pixdim.begin());
  to.xyzt_units = (to.xyzt_units & ~kLengthUnitBits) | (from.xyzt_units & kLengthUnitBits);
}

void regrid_geometry(Header& header, Index3 size, const AffineMap& to_stored) {
  const Header stored = header;
  const Spacing spacing = stored_spacing(stored);
  clear_forms(header);
  set_spacing(header, unoriented(spacing).after(to_stored));

  const bool has_sform = stored.sform_code > 0;
  const AffineMap sform = stored_sform(stored).after(to_stored);
  if (has_sform) {
    set_sform(header, stored.sform_code, sform);
    set_spacing(header, sform);
  }

  const AffineMap qform = from_qform(stored, spacing).after(to_stored);
  if (stored.qform_code <= 0 || !is_rotation(stored.quatern) || !is_valid(qform)) return;
  set_qform(header, stored.qform_code, qform, size);
  if (!has_sform) {
    if (header.qform_code == 0 || !qform_holds(header, qform, size))
      set_sform(header, stored.qform_code, qform);
    return;
  }
  // Forms that agree must not part: by their rounding, which a far origin magnifies, or by the
  // thickness of a single slice, which did not count.
  if (qform_agrees(stored, stored_sform(stored), stored.grid_size()) &&
      (header.qform_code == 0 || !qform_agrees(header, sform, size))) {
    set_qform(header, stored.qform_code, sform, size);
  }
}

}  // namespace volfilt::io::nifti
