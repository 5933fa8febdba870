#include <algorithm>
#include <cmath>

#include "placing/common.h"

namespace volfilt::detail {
namespace {

/// From a grid's indices to the coordinates of a file's vectors. Fields come from ITK, so a grid
/// with no orientation runs towards LPS, as it does there.
AffineMap to_vectors(const AffineMap& to_space, bool oriented, const FieldImage& field) {
  const double sign = oriented != field.ras_vectors ? -1 : 1;
  return AffineMap{{{{sign, 0, 0}, {0, sign, 0}, {0, 0, 1}}}}.after(to_space);
}

/// Whether vectors with no z stay within this grid's one slice.
bool is_axial_slice(Index3 size, const AffineMap& to_space) {
  const auto [x, y, z] = to_space.directions();
  return size.z == 1 && std::max(std::abs(x[2]), std::abs(y[2])) < 1e-6;
}

/// Whether each corner of the image is within one voxel of the field's grid.
bool covers(const Warp& warp, Index3 image) {
  const Index3 field = warp.field.size();
  for (const PerAxis& corner : corners_of(image)) {
    const PerAxis index = warp.to_field(corner);
    for (int axis = 0; axis < warp.field.components; ++axis) {
      if (index[axis] < -1 || index[axis] > static_cast<double>(field[axis])) return false;
    }
  }
  return true;
}

recipes::Step by_geometry(const FieldImage& field, Warp::Interpolation interpolation,
                          const Description& image) {
  const Place& place = field.place;
  if (field.vectors.components == 2 && !(is_axial_slice(image.size, image.to_space) &&
                                         is_axial_slice(field.vectors.size(), *place.to_space))) {
    throw UnfitData(about(place,
                          "each voxel has 2 components, which is too few unless the field and the "
                          "image are single axial slices"));
  }
  const AffineMap grid = to_vectors(image.to_space, image.oriented, field);
  recipes::Step step =
      recipes::Warp{field.vectors, to_vectors(*place.to_space, place.oriented, field), grid, grid,
                    interpolation}
          .make();
  if (!image.oriented || !place.oriented) {
    step.warnings.push_back(
        about(place, text("the ", image.oriented ? "field" : "image",
                          " stores no orientation, so its axes are taken as LPS, as in ITK")));
  }
  return step;
}

/// The vectors run along the axes of the grid that has the field's size.
recipes::Step by_size(const FieldImage& field, Warp::Interpolation interpolation,
                      const Draft& draft) {
  const bool is_original = field.vectors.size() == draft.original().size;
  const Spacing spacing = (is_original ? draft.original() : draft.image()).to_space.spacing();
  AffineMap own{{}, {}};
  for (int axis = 0; axis < 3; ++axis) own.rows.at(field.components[axis])[axis] = spacing[axis];
  const AffineMap grid = is_original ? own.after(draft.to_original()) : own;
  return recipes::Warp{field.vectors, own, grid, grid, interpolation}.make();
}

}  // namespace

recipes::Step warp_by(const FieldImage& field, Warp::Interpolation interpolation,
                      const Draft& draft) {
  Warp{field.vectors}.validate();
  recipes::Step step = field.place.to_space ? by_geometry(field, interpolation, draft.image())
                                            : by_size(field, interpolation, draft);
  if (!covers(std::get<Warp>(step.pipeline.front()), draft.image().size)) {
    step.warnings.push_back(
        about(field.place, "the image reaches beyond the field, where the nearest vector is used"));
  }
  return step;
}

void check_field_values(const ValueRange& range, const Place& place) {
  if (!range.has_nan && !range.has_infinity()) return;
  throw UnfitData(about(place, text("the field holds ", range.has_nan ? "NaN" : "infinity")));
}

}  // namespace volfilt::detail
