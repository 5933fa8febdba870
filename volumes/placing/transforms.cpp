#include <algorithm>
#include <cmath>

#include "placing/common.h"
#include "volfilt/detail/check_views.h"
#include "volfilt/detail/resampling.h"

namespace volfilt::detail {
namespace {

/// In voxels: how far the float32 of a header moves the far corner of a large scan.
constexpr double kHeaderRounding = 2e-4;

constexpr AffineMap kSwapRasAndLps{{{{-1, 0, 0}, {0, -1, 0}, {0, 0, 1}}}};

/// Transforms come from ITK, so a grid with no orientation runs towards LPS, as it does there.
AffineMap to_lps(const AffineMap& to_space, bool oriented) {
  return oriented ? kSwapRasAndLps.after(to_space) : to_space;
}

AffineMap to_lps(const Description& image) {
  return to_lps(image.to_space, image.oriented);
}

void warn_of_orientation(const Place& place, const char* role, Draft& draft) {
  if (draft.image().oriented && place.oriented) return;
  draft.warn(about(place, text("the ", draft.image().oriented ? role : "image",
                               " stores no orientation, so its axes are taken as LPS, as in ITK")));
}

/// Whether vectors with no z stay within this grid's one slice.
bool is_axial_slice(Index3 size, const AffineMap& to_space) {
  const auto [x, y, z] = to_space.directions();
  return size.z == 1 && std::max(std::abs(x[2]), std::abs(y[2])) < 1e-6;
}

void check_regular(const AffineTransform& transform) {
  constexpr double kFlat = 1e-6;  // The volume between unit axes. Text often has six digits.
  const AffineMap& map = transform.map;
  const PerAxis moved = map({1, 1, 1});
  if (!std::isfinite(moved[0] + moved[1] + moved[2]))
    throw UnfitData(about({{}, true, transform.name}, "the transform holds NaN or infinity"));
  if (!(std::abs(AffineMap::of_axes(map.directions()).determinant()) > kFlat)) {
    throw UnfitData(about({{}, true, transform.name},
                          "the transform is singular: it flattens space onto a plane or a line"));
  }
}

/// Puts each transform into LPS coordinates.
class InLps {
 public:
  InLps(const OutputGrid& grid, Draft& draft)
      : size_(grid.size), output_(to_lps(draft.image()).after(grid.to_input)), draft_(draft) {}

  Route start() const { return Route(output_); }

  Route ending(Route route) const {
    route.then(to_lps(draft_.image()).inverse()).tidy(size_, kHeaderRounding);
    return route;
  }

  AffineMap operator()(const AffineTransform& transform) const {
    check_regular(transform);
    const Place place{{}, true, transform.name};
    if (transform.dimensions == 2 && !is_axial_slice(draft_.image().size, draft_.image().to_space))
      throw UnfitData(about(place, "the transform is 2D, and the image is no single axial slice"));
    if (transform.space == AffineTransform::Space::Lps) {
      warn_of_orientation(place, "transform", draft_);
      return transform.map;
    }
    const AffineMap grid = to_lps(draft_.image());
    const AffineMap axes = AffineMap::of_axes(grid.directions(), grid.shift);
    return axes.after(transform.map).after(axes.inverse());
  }

  Route::Displacement operator()(const FieldImage& field) const {
    Warp{field.vectors}.validate();
    Route::Displacement result = field.place.to_space ? by_geometry(field) : by_size(field);
    result.longest = field.longest;
    return result;
  }

 private:
  Route::Displacement by_geometry(const FieldImage& field) const {
    const Place& place = field.place;
    if (field.vectors.components == 2 &&
        !(is_axial_slice(draft_.image().size, draft_.image().to_space) &&
          is_axial_slice(field.vectors.size(), *place.to_space))) {
      throw UnfitData(about(place,
                            "each voxel has 2 components, which is too few unless the field and "
                            "the image are single axial slices"));
    }
    warn_of_orientation(place, "field", draft_);
    return {field.vectors,
            to_lps(*place.to_space, place.oriented).inverse(),
            {},
            field.ras_vectors ? kSwapRasAndLps : AffineMap{}};
  }

  /// The vectors run along the axes of the grid that has the field's size.
  Route::Displacement by_size(const FieldImage& field) const {
    const Index3 size = field.vectors.size();
    if (size != draft_.original().size && size != draft_.image().size && size != size_) {
      throw UnfitData(about(field.place, "a field must be as large as the input or as the result"));
    }
    const AffineMap& moved = draft_.to_original();
    if (size == draft_.original().size && size == draft_.image().size &&
        (moved.rows != AffineMap{}.rows || moved.shift != PerAxis{})) {
      draft_.warn(about(field.place,
                        "the field has the size of both the input and the image at this step, and "
                        "was taken to lie as the input does"));
    }
    const AffineMap grid = size == draft_.original().size ? to_lps(draft_.original())
                           : size == draft_.image().size  ? to_lps(draft_.image())
                                                          : output_;
    std::array<PerAxis, 3> axes{};
    for (int axis = 0; axis < 3; ++axis) axes.at(field.components[axis]) = grid.directions()[axis];
    return {field.vectors, grid.inverse(), {}, AffineMap::of_axes(axes)};
  }

  Index3 size_;
  AffineMap output_;
  Draft& draft_;
};

/// Whether each corner of the output is within one voxel of the field's grid.
bool covers(const Route::Displacement& first, Index3 output) {
  const Bounds reached = Bounds::of({{}, output}).mapped(first.to_field);
  for (int axis = 0; axis < first.field.components; ++axis) {
    if (reached.low[axis] < -1 || reached.high[axis] > point_at(first.field.size())[axis])
      return false;
  }
  return true;
}

/// Whether an output that `before` leads to the field lies wholly beyond one of its faces.
bool misses(const Route::Displacement& displacement, const AffineMap& before, Index3 output) {
  Bounds reached = Bounds::of({{}, output}).mapped(displacement.to_field.after(before));
  if (displacement.field.components == 2) reached.low[2] = reached.high[2] = 0;
  return !reached.meet({{}, displacement.field.size()});
}

}  // namespace

OutputGrid OutputGrid::like(const GridImage& other, Draft& draft) {
  const Place& place = other.place;
  if (!place.to_space) return of_size(draft.image().size, other.size);
  check_size(other.size, "new grid");
  warn_of_orientation(place, "reference", draft);
  return {other.size,
          to_lps(draft.image()).inverse().after(to_lps(*place.to_space, place.oriented))};
}

Route route_through(const Transforms& transforms, const OutputGrid& grid, Draft& draft) {
  const InLps in_lps(grid, draft);
  Route route = in_lps.start();
  for (const Transform& transform : transforms) {
    if (const auto* affine = std::get_if<AffineTransform>(&transform)) {
      route.then(in_lps(*affine));
      continue;
    }
    const auto& field = std::get<FieldImage>(transform);
    const Route::Displacement displacement = in_lps(field);
    if (misses(displacement, route.straight(), grid.size))
      draft.warn(about(field.place, "the new grid lies outside the field, which so moves nothing"));
    route.then(displacement);
  }
  return in_lps.ending(route);
}

Route route_by(const FieldImage& field, const OutputGrid& grid, Draft& draft) {
  const InLps in_lps(grid, draft);
  Route::Displacement displacement = in_lps(field);
  displacement.ends_at_faces = false;
  Route route = in_lps.ending(in_lps.start().then(displacement));
  if (!covers(route.displacements()[0], grid.size)) {
    draft.warn(
        about(field.place, "the image reaches beyond the field, where the nearest vector is used"));
  }
  return route;
}

AffineTransform inverse_of(const AffineTransform& transform) {
  check_regular(transform);
  AffineTransform result = transform;
  result.map = transform.map.inverse();
  return result;
}

double longest_component(const ValueRange& range, const Place& place) {
  if (range.has_nan || range.has_infinity())
    throw UnfitData(about(place, text("the field holds ", range.has_nan ? "NaN" : "infinity")));
  return std::max(-range.least, range.greatest);
}

}  // namespace volfilt::detail
