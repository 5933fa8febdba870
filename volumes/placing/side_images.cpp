#include <algorithm>
#include <cmath>

#include "placing/common.h"
#include "volfilt/detail/check_views.h"

namespace volfilt::detail {
namespace {

/// How far apart two grids may lie, in voxels. Tools round the same geometry differently.
constexpr double kGridTolerance = 0.1;

std::string differs(const char* what, const std::string& own, const std::string& other) {
  return text("its ", what, " is ", own, " and the image's is ", other);
}

bool spacing_drifts(const Spacing& own, const Lattice& to_own, const Description& image) {
  const Spacing other = image.to_space.spacing();
  for (int axis = 0; axis < 3; ++axis) {
    const double share = own[to_own.axis[axis]] / other[axis] - 1;
    if (std::abs(share) * static_cast<double>(image.size[axis] - 1) > kGridTolerance) return true;
  }
  return false;
}

/// The largest distance in mm between the places that two maps give to a corner voxel.
double corner_distance(const AffineMap& a, const AffineMap& b, Index3 size) {
  double largest = 0;
  for (const PerAxis& corner : corners_of(size)) {
    const PerAxis p = a(corner);
    const PerAxis q = b(corner);
    largest = std::max(largest, std::hypot(p[0] - q[0], p[1] - q[1], p[2] - q[2]));
  }
  return largest;
}

/// Whether the grids differ as two spellings of one would: the origin of either to a tenth of a
/// millimetre, and the axes to three digits. Every voxel must still lie nearest to its own.
bool differ_by_rounding(const AffineMap& side, const Lattice& lattice, const Description& image) {
  constexpr double kOfOrigin = 0.051;  // In mm.
  constexpr double kOfOriginInVoxels = 0.25;
  constexpr double kOfAxis = 5e-3;  // Of its length.
  const AffineMap to_image = image.to_space.inverse().after(side);
  const AffineMap miss = to_image.after(lattice.affine());
  const AffineMap snapped = side.after(lattice.affine());
  const auto origins_agree = [&](const PerAxis& index) {
    for (int i = 0; i < 3; ++i) {
      if (std::abs(snapped(index)[i] - image.to_space(index)[i]) > kOfOrigin ||
          std::abs(miss(index)[i] - index[i]) > kOfOriginInVoxels)
        return false;
    }
    return true;
  };
  const Spacing spacing = image.to_space.spacing();
  for (int i = 0; i < 9; ++i) {
    const double error = snapped.rows[i / 3][i % 3] - image.to_space.rows[i / 3][i % 3];
    if (std::abs(error) > kOfAxis * spacing[i % 3]) return false;
  }
  return (origins_agree({}) || origins_agree(lattice.affine().inverse().shift)) &&
         corner_distance(miss, {}, image.size) < 0.5;
}

Lattice by_geometry(const Place& where, const std::string& role, Draft& draft) {
  const AffineMap& to_space = *where.to_space;
  const Description& image = draft.image();
  const Lattice lattice = nearest_lattice(to_space.inverse().after(image.to_space));
  const Spacing spacing = image.to_space.spacing();
  const AffineMap snapped = to_space.after(lattice.affine());
  const double tolerance = kGridTolerance * *std::min_element(spacing.begin(), spacing.end());
  const double apart = corner_distance(snapped, image.to_space, image.size);
  const bool drifts = spacing_drifts(to_space.spacing(), lattice, image);
  if (apart <= tolerance && !drifts) return lattice;
  if (differ_by_rounding(to_space, lattice, image)) {
    draft.warn(about(where, text("the ", role, " lies up to ", apart,
                                 " mm off the image's voxels, which was taken as rounding")));
    return lattice;
  }
  if (drifts)
    throw UnfitData(differs("spacing", spacing_text(to_space.spacing()), spacing_text(spacing)));
  const double shift = corner_distance(snapped, image.to_space, {1, 1, 1});
  if (apart - shift <= tolerance && shift > tolerance) {
    throw UnfitData(text("its origin is ", shift, " mm off the image's voxel centres"));
  }
  throw UnfitData(text("its axes are tilted, so that a corner is ", apart, " mm from the image's"));
}

/// Without two orientations, only the size tells which grid it is on.
Lattice by_size(const SideImage& side, const std::string& role, Draft& draft) {
  const Index3 size = side.voxels.view.box.size;
  // Once the image is resampled, the input's voxels are no longer its own.
  const Lattice moved = nearest_lattice(draft.to_original());
  const bool on_lattice = keeps_lattice(draft);
  if (!on_lattice && size != draft.image().size) {
    throw UnfitData(differs("size", to_string(size), to_string(draft.image().size)) +
                    " after resampling");
  }
  const bool is_original = on_lattice && size == draft.original().size;
  const Description& image = is_original ? draft.original() : draft.image();
  if (size != image.size)
    throw UnfitData(differs("size", to_string(size), to_string(draft.original().size)));
  if (side.place.to_space && spacing_drifts(side.place.to_space->spacing(), {}, image)) {
    throw UnfitData(differs("spacing", spacing_text(side.place.to_space->spacing()),
                            spacing_text(image.to_space.spacing())));
  }
  if (!is_original) return {};
  if (size == draft.image().size && !(moved.only_shifts() && moved.origin == Index3{})) {
    draft.warn(about(side.place, text("the ", role,
                                      " has the size of both the input and the image at this step, "
                                      "and was taken to lie as the input does")));
  }
  return moved;
}

Box part_under(const Placed& placed, Index3 image) {
  return placed.to_side(Box{{}, image}).clipped_to(placed.side.view.box);
}

Placed place(const SideImage& side, const std::string& role, UnfitSide::Remedy remedy,
             Draft& draft) {
  check_view(side.voxels.view, role.c_str());
  const Place& where = side.place;
  const bool oriented = draft.image().oriented;
  Placed placed{{side.voxels.view.moved_to({}), side.voxels.owner}};
  const bool is_placed = where.to_space && where.oriented && oriented;
  try {
    placed.to_side = is_placed ? by_geometry(where, role, draft) : by_size(side, role, draft);
  } catch (const UnfitData& error) {
    throw UnfitSide(about(where, text("the ", role, " is on another grid: ", error.what(),
                                      is_placed ? "; resample it like the image" : "")),
                    where.name, is_placed ? remedy : UnfitSide::Remedy::None);
  }
  if (where.to_space && where.oriented != oriented) {
    draft.warn(
        about(where, text("the ", oriented ? role : "image",
                          " stores no orientation, so only size and spacing were compared")));
  }
  if (part_under(placed, draft.image().size).empty()) {
    throw UnfitSide(about(where, text("the ", role, " lies wholly outside the image")), where.name);
  }
  return placed;
}

/// Calls `visit(position, voxels, count)` for the rows under the image, until it returns true.
template <class Visitor>
bool any_row(const Placed& placed, Index3 image, Visitor visit) {
  const Box part = part_under(placed, image);
  const ConstView& view = placed.side.view;
  return visit_stored_type(view.type, [&](auto zero) {
    for (Index3 at = part.begin; at.z < part.end().z; ++at.z) {
      for (at.y = part.begin.y; at.y < part.end().y; ++at.y) {
        if (visit(at, view.at<decltype(zero)>(at), part.size.x)) return true;
      }
    }
    return false;
  });
}

constexpr auto kIsInside = [](auto value) {
  const bool is_number = value == value;  // NOLINT(misc-redundant-expression)
  return (value != 0) & is_number;
};

/// With no early exit, this vectorises.
template <class T, class Test>
bool holds(const T* row, std::int64_t count, Test test) {
  std::uint8_t any = 0;
  for (std::int64_t x = 0; x < count; ++x) any |= test(row[x]);
  return any != 0;
}

/// In its own indices.
Box read_bounds(const Placed& mask, Index3 image) {
  Index3 first = mask.side.view.box.end();
  Index3 last = mask.side.view.box.begin;
  any_row(mask, image, [&](Index3 at, const auto* row, std::int64_t count) {
    if (!holds(row, count, kIsInside)) return false;
    std::int64_t end = count;
    while (!kIsInside(row[end - 1])) --end;
    const std::int64_t begin = std::find_if(row, row + end, kIsInside) - row;
    first = {std::min(first.x, at.x + begin), std::min(first.y, at.y), std::min(first.z, at.z)};
    last = {std::max(last.x, at.x + end - 1), std::max(last.y, at.y), at.z};
    return false;
  });
  return {first, last - first + Index3{1, 1, 1}};
}

[[noreturn]] void refuse_empty(const SideImage& mask) {
  throw UnfitSide(about(mask.place, "the mask is empty: every voxel within the image is 0 or NaN"),
                  mask.place.name);
}

}  // namespace

bool keeps_lattice(const Draft& draft) {
  const AffineMap& moved = draft.to_original();
  return corner_distance(nearest_lattice(moved).affine(), moved, draft.image().size) <=
         kGridTolerance;
}

Placed place_mask(const SideImage& mask, Draft& draft) {
  Placed placed = place(mask, "mask", UnfitSide::Remedy::Select, draft);
  const auto has_inside = [](Index3, const auto* row, std::int64_t count) {
    return holds(row, count, kIsInside);
  };
  if (mask.can_be_read && !any_row(placed, draft.image().size, has_inside)) refuse_empty(mask);
  return placed;
}

Placed place_operand(const SideImage& operand, Draft& draft) {
  Placed placed = place(operand, "second volume", UnfitSide::Remedy::Interpolate, draft);
  const Index3 size = draft.image().size;
  if (part_under(placed, size).voxels() < size.product()) {
    draft.warn(about(operand.place,
                     "the second volume does not cover the image, and is 0 beyond its faces"));
  }
  return placed;
}

bool has_zero(const Placed& placed, Index3 image) {
  return part_under(placed, image).voxels() < image.product() ||
         any_row(placed, image, [](Index3, const auto* row, std::int64_t count) {
           return holds(row, count, [](auto value) { return value == 0; });
         });
}

Box bounds_of(const SideImage& mask, Draft& draft) {
  const Placed placed = place_mask(mask, draft);
  const Index3 image = draft.image().size;
  const Box own =
      mask.can_be_read ? read_bounds(placed, image) : mask.bounds_within(part_under(placed, image));
  if (own.empty()) refuse_empty(mask);
  return nearest_lattice(placed.to_side.affine().inverse())(own);
}

}  // namespace volfilt::detail
