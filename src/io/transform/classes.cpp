#include "io/transform/classes.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <memory>

#include "io/affine.h"
#include "io/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::transform {
namespace {

using detail::text;

/// Takes a point x to `matrix(x - centre) + centre + translation`.
struct Linear {
  AffineMap matrix;
  Vector3 translation = {};
  Vector3 centre = {};
};

/// A transform's numbers, once their counts are checked. In 2D, z is left alone.
struct Numbers {
  const std::vector<double>& values;
  const std::vector<double>& fixed;
  int n;  ///< The dimensions.

  double operator[](int i) const { return values[i]; }

  Vector3 vector_in(const std::vector<double>& list, int first, double z = 0) const {
    return {list[first], list[first + 1], n == 3 ? list[first + 2] : z};
  }
  AffineMap matrix_in(const std::vector<double>& list, int first) const {
    AffineMap result;
    for (int row = 0; row < n; ++row) result.rows[row] = vector_in(list, first + row * n);
    return result;
  }

  Vector3 vector(int first) const { return vector_in(values, first); }
  Vector3 scales(int first) const { return vector_in(values, first, 1); }
  AffineMap matrix() const { return matrix_in(values, 0); }
  Vector3 centre() const { return vector_in(fixed, 0); }
};

AffineMap diagonal(const Vector3& d) {
  return {{{{d[0], 0, 0}, {0, d[1], 0}, {0, 0, d[2]}}}};
}

/// About an axis. It scales the plane that it turns.
AffineMap turn(int axis, double angle, double scale = 1) {
  const int u = (axis + 1) % 3;
  const int v = (axis + 2) % 3;
  AffineMap result;
  result.rows[u][u] = result.rows[v][v] = scale * std::cos(angle);
  result.rows[v][u] = scale * std::sin(angle);
  result.rows[u][v] = -result.rows[v][u];
  return result;
}

AffineMap euler(const Numbers& p) {
  const bool zyx = p.fixed.size() > 3 && p.fixed[3] != 0;
  const AffineMap x = turn(0, p[0]);
  const AffineMap y = turn(1, p[1]);
  return turn(2, p[2]).after(zyx ? y.after(x) : x.after(y));
}

/// As in ITK, one that is not of unit length also scales.
AffineMap quaternion(const Vector3& v, double w) {
  std::array<Vector3, 3> axes = AffineMap{}.axes();
  for (Vector3& axis : axes) {
    const Vector3 across = cross(v, axis);
    const double along = dot(v, axis);
    for (int i = 0; i < 3; ++i) {
      axis[i] = (w * w - dot(v, v)) * axis[i] + 2 * along * v[i] + 2 * w * across[i];
    }
  }
  return AffineMap::of_axes(axes);
}

/// The first three parameters are the vector of a unit quaternion.
AffineMap versor(const Numbers& p) {
  constexpr double kRounding = 1e-3;  // A half turn has length 1, to the digits that were written.
  Vector3 v = p.vector(0);
  if (length(v) > 1 + kRounding) {
    throw Error(text("the first three parameters have length ", length(v), ", and a versor's is ",
                     "at most 1; give the unit axis times the sine of half the angle"));
  }
  if (length(v) > 1) v = unit(v);
  return quaternion(v, std::sqrt(std::max(0.0, 1 - dot(v, v))));
}

Linear affine(const Numbers& p) {
  return {p.matrix(), p.vector(p.n * p.n), p.centre()};
}

Linear rigid_2d(const Numbers& p) {
  return {turn(2, p[0]), p.vector(1), p.centre()};
}

Linear then_versor(const Numbers& p, const AffineMap& first) {
  return {versor(p).after(first), p.vector(3), p.centre()};
}

/// ITK adds these scales and skews to the rotation's elements, and does not compose them.
Linear added_to_versor(const Numbers& p) {
  Linear result = then_versor(p, {});
  const bool skewed = p.values.size() > 9;
  for (int row = 0, skew = 9; row < 3; ++row) {
    for (int column = 0; column < 3; ++column) {
      if (row == column) result.matrix.rows[row][row] += p[6 + row] - 1;
      if (row != column && skewed) result.matrix.rows[row][column] += p[skew++];
    }
  }
  return result;
}

enum class Fixed {
  Unused,
  Centre,
  CentreAndOrder,  ///< ComputeZYX follows, except in older files.
};

struct LinearClass {
  std::string_view name;
  std::array<int, 2> parameters;  ///< In 2D and in 3D.
  Fixed fixed;
  Linear (*formula)(const Numbers& p);
};

constexpr int kNone = -1;

// clang-format off
constexpr LinearClass kLinearClasses[] = {
    {"IdentityTransform", {0, 0}, Fixed::Unused,
     [](const Numbers&) { return Linear{}; }},
    {"TranslationTransform", {2, 3}, Fixed::Unused,
     [](const Numbers& p) { return Linear{{}, p.vector(0)}; }},
    {"ScaleTransform", {2, 3}, Fixed::Centre,
     [](const Numbers& p) { return Linear{diagonal(p.scales(0)), {}, p.centre()}; }},
    {"ScaleLogarithmicTransform", {2, 3}, Fixed::Centre,
     [](const Numbers& p) {
       const auto [x, y, z] = p.vector(0);
       return Linear{diagonal({std::exp(x), std::exp(y), std::exp(z)}), {}, p.centre()};
     }},

    {"AffineTransform", {6, 12}, Fixed::Centre, affine},
    {"MatrixOffsetTransformBase", {6, 12}, Fixed::Centre, affine},
    {"ScalableAffineTransform", {6, 12}, Fixed::Centre, affine},
    {"Rigid3DTransform", {kNone, 12}, Fixed::Centre, affine},
    {"CenteredAffineTransform", {8, 15}, Fixed::Unused,
     [](const Numbers& p) {
       return Linear{p.matrix(), p.vector(p.n * p.n + p.n), p.vector(p.n * p.n)};
     }},

    {"Rigid2DTransform", {3, kNone}, Fixed::Centre, rigid_2d},
    {"Euler2DTransform", {3, kNone}, Fixed::Centre, rigid_2d},
    {"CenteredRigid2DTransform", {5, kNone}, Fixed::Unused,
     [](const Numbers& p) { return Linear{turn(2, p[0]), p.vector(3), p.vector(1)}; }},
    {"Similarity2DTransform", {4, kNone}, Fixed::Centre,
     [](const Numbers& p) { return Linear{turn(2, p[1], p[0]), p.vector(2), p.centre()}; }},
    {"CenteredSimilarity2DTransform", {6, kNone}, Fixed::Unused,
     [](const Numbers& p) { return Linear{turn(2, p[1], p[0]), p.vector(4), p.vector(2)}; }},

    {"Euler3DTransform", {kNone, 6}, Fixed::CentreAndOrder,
     [](const Numbers& p) { return Linear{euler(p), p.vector(3), p.centre()}; }},
    {"CenteredEuler3DTransform", {kNone, 9}, Fixed::CentreAndOrder,
     [](const Numbers& p) { return Linear{euler(p), p.vector(6), p.vector(3)}; }},
    {"QuaternionRigidTransform", {kNone, 7}, Fixed::Centre,
     [](const Numbers& p) {
       return Linear{quaternion(p.vector(0), p[3]), p.vector(4), p.centre()};
     }},
    {"VersorTransform", {kNone, 3}, Fixed::Centre,
     [](const Numbers& p) { return Linear{versor(p), {}, p.centre()}; }},
    {"VersorRigid3DTransform", {kNone, 6}, Fixed::Centre,
     [](const Numbers& p) { return then_versor(p, {}); }},
    {"Similarity3DTransform", {kNone, 7}, Fixed::Centre,
     [](const Numbers& p) { return then_versor(p, diagonal({p[6], p[6], p[6]})); }},
    {"ScaleVersor3DTransform", {kNone, 9}, Fixed::Centre, added_to_versor},
    {"ScaleSkewVersor3DTransform", {kNone, 15}, Fixed::Centre, added_to_versor},
    {"ComposeScaleSkewVersor3DTransform", {kNone, 12}, Fixed::Centre,
     [](const Numbers& p) {
       const AffineMap skew = {{{{1, p[9], p[10]}, {0, 1, p[11]}, {0, 0, 1}}}};
       return then_versor(p, diagonal(p.scales(6)).after(skew));
     }},
};
// clang-format on

/// The last two differ from the first only while they are optimised.
constexpr std::string_view kFieldClasses[] = {"DisplacementFieldTransform",
                                              "GaussianSmoothingOnUpdateDisplacementFieldTransform",
                                              "BSplineSmoothingOnUpdateDisplacementFieldTransform"};

/// `needed` is a double because a damaged grid may call for any number.
void check_count(const Stored& stored, const char* key, std::size_t count, double needed) {
  if (static_cast<double>(count) == needed) return;
  throw Error(text(shown(stored.type), " needs ", std::fixed, std::setprecision(0), needed, " ",
                   key, ", and has ", count,
                   "; the file is truncated or damaged, so copy or write it ", "again"));
}

AffineMap linear_map(const LinearClass& known, const Stored& stored, int n) {
  check_count(stored, "Parameters", stored.parameters.size(), known.parameters[n - 2]);
  const bool has_order = known.fixed == Fixed::CentreAndOrder && stored.fixed.size() > 3;
  if (known.fixed != Fixed::Unused) {
    check_count(stored, "FixedParameters", stored.fixed.size(), has_order ? 4 : n);
  }
  const Linear linear = known.formula({stored.parameters, stored.fixed, n});
  AffineMap map = linear.matrix;
  map.shift = minus(linear.translation, minus(linear.matrix(linear.centre), linear.centre));
  // An element that overflows reaches the shift too, whatever the centre.
  if (!std::isfinite(length(map.shift))) {
    throw Error(shown(stored.type) + " has numbers that are too large to use" + kNotFinite);
  }
  return map;
}

/// The fixed parameters are the grid's size, origin, spacing and direction.
FieldImage field(Stored stored, int n, const std::string& path) {
  check_count(stored, "FixedParameters", stored.fixed.size(), n * (n + 3));
  const Numbers p = {stored.parameters, stored.fixed, n};
  const Vector3 size = p.vector_in(p.fixed, 0, 1);
  const Vector3 spacing = p.vector_in(p.fixed, 2 * n, 1);
  std::array<Vector3, 3> axes = p.matrix_in(p.fixed, 3 * n).axes();
  bool whole = true;
  for (int i = 0; i < 3; ++i) {
    axes[i] = swap_ras_lps(scaled(axes[i], spacing[i]));
    whole = whole && size[i] >= 1 && size[i] == std::floor(size[i]);
  }
  const AffineMap to_space = AffineMap::of_axes(axes, swap_ras_lps(p.vector_in(p.fixed, n)));
  if (!whole || !is_valid(to_space)) {
    throw Error(shown(stored.type) +
                " has no valid size, spacing and direction in its FixedParameters; " +
                "write it again");
  }
  check_count(stored, "Parameters", stored.parameters.size(), n * size[0] * size[1] * size[2]);

  const auto values = std::make_shared<std::vector<double>>(std::move(stored.parameters));
  const auto side = [&](int axis) { return static_cast<std::int64_t>(size[axis]); };
  FieldImage result;
  result.vectors = {{view_of(values->data(), {n * side(0), side(1), side(2)}), values},
                    VectorField::Layout::Interleaved,
                    n};
  result.place = {to_space, true, path};
  double longest = 0;
  for (const double value : *values) longest = std::max(longest, std::abs(value));
  result.longest = longest;
  return result;
}

}  // namespace

Type::Type(const std::string& full_name) : name(full_name.substr(0, full_name.find('_'))) {
  // A B-spline's order may follow.
  const std::string rest = full_name.substr(name.size()) + "_";
  if (starts_with(rest, "_double_2_2_") || starts_with(rest, "_float_2_2_")) dimensions = 2;
  if (starts_with(rest, "_double_3_3_") || starts_with(rest, "_float_3_3_")) dimensions = 3;
  if (dimensions != 0) return;
  throw Error(shown(full_name) + " is not the name of an ITK transform in 2D or 3D, such as " +
              "AffineTransform_double_3_3; write it again with ITK, SimpleITK or ANTs");
}

Transform to_transform(Stored stored, const std::string& path) {
  const Type type(stored.type);
  const int n = type.dimensions;
  for (const LinearClass& known : kLinearClasses) {
    if (known.name != type.name || known.parameters[n - 2] == kNone) continue;
    return AffineTransform{linear_map(known, stored, n), AffineTransform::Space::Lps, n, path};
  }
  for (const std::string_view name : kFieldClasses) {
    if (name == type.name) return field(std::move(stored), n, path);
  }
  throw Error("the class " + shown(stored.type) + " is not supported; convert it to a " +
              "displacement field, with SimpleITK's TransformToDisplacementField or with " +
              "antsApplyTransforms -o [field.nii.gz,1]");
}

}  // namespace volfilt::io::transform
