#include "volfilt/detail/resampling.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/resample.h"

namespace volfilt::detail {
namespace {

AffineMap shift_by(Index3 offset) {
  return {AffineMap{}.rows, point_at(offset)};
}

/// Makes an axis of `count` voxels, each `scale` of the input's, with the same centre.
void centre(OutputGrid& grid, int axis, std::int64_t count, double scale) {
  const auto input = static_cast<double>(std::exchange(grid.size[axis], count));
  grid.to_input.rows[axis][axis] = scale;
  grid.to_input.shift[axis] = (input - 1 - scale * static_cast<double>(count - 1)) / 2;
}

/// scikit-image's blur: a sigma of half of what a step of the output exceeds a voxel by.
void blur_before_shrinking(const Resampling& resampling, Draft& draft) {
  Lengths sigma;
  for (int axis = 0; axis < 3; ++axis) {
    const auto [x, y, z] = resampling.route.straight().rows[axis];
    sigma[axis] = recipes::voxels(std::max(std::hypot(x, y, z) - 1, 0.0) / 2);
  }
  recipes::Gaussian blur{sigma};
  blur.method = recipes::Gaussian::Method::Sampled;
  blur.boundary = resampling.boundary;
  draft.add(blur.make_for(draft.grid()));
}

/// Whether the interpolation would read other values beyond the faces than by clamping.
bool needs_padding(const Sampling& sampling, Boundary boundary) {
  if (sampling.interpolation == Interpolation::Nearest || boundary == Boundary::Clamp) return false;
  return boundary != Boundary::Reflect || sampling.radius() > 1;
}

void pad(Index3 margin, Boundary boundary, Draft& draft) {
  if (margin == Index3{}) return;
  const Box volume{{}, draft.image().size};
  const Box padded = volume.grown(margin);
  draft.add(Regrid{{volume, boundary, 0, {padded.begin}}, padded.size});
}

/// Those of the spline through the image as its boundary rule continues it.
void make_coefficients(const Sampling& sampling, Boundary boundary, Draft& draft) {
  const auto [x, y, z] = sampling.on_voxels;
  if (x && y && z) return;
  // The coefficients of a periodic image repeat as it does. Those beside zeros are not zero.
  if (boundary == Boundary::Zero) pad(sampling.faces.begin, boundary, draft);
  draft.add(SplinePrefilter{{!x, !y, !z}, boundary});
  if (boundary != Boundary::Zero) pad(sampling.faces.begin, boundary, draft);
}

/// It may be wrong, by saying yes, where only the edges of two turned grids pass each other.
bool may_overlap(const Route& route, const Box& output, const Box& input) {
  const std::optional<Bounds> bounds = route.bounds(output);
  if (bounds && !bounds->meet(input)) return false;
  if (!route.displacements().empty() || !std::isnormal(route.straight().determinant())) return true;
  return Bounds::of(input.grown({1, 1, 1})).mapped(route.straight().inverse()).meet(output);
}

}  // namespace

OutputGrid OutputGrid::of_size(Index3 input, Index3 size) {
  check_size(size, "result");
  OutputGrid grid{input};
  for (int axis = 0; axis < 3; ++axis)
    centre(grid, axis, size[axis], point_at(input)[axis] / point_at(size)[axis]);
  return grid;
}

OutputGrid OutputGrid::of_spacing(const recipes::Grid& input,
                                  const std::array<std::optional<double>, 3>& spacing) {
  constexpr double kRounding =
      1 + 2e-7;  // Headers hold the spacing as a float, and a half goes up.
  constexpr double kWidestStep = 1e9;
  constexpr double kCountable = 1e15;
  OutputGrid grid{input.size};
  for (int axis = 0; axis < 3; ++axis) {
    if (!spacing[axis]) continue;
    check_positive(*spacing[axis], "a spacing");
    const double scale = *spacing[axis] / input.spacing[axis];
    if (scale > kWidestStep)
      throw InvalidArgument(
          text("a spacing of ", *spacing[axis], " is over ", kWidestStep, " voxels"));
    const double count = point_at(input.size)[axis] / scale * kRounding;
    centre(grid, axis, std::llround(std::clamp(count, 1.0, kCountable)), scale);
  }
  check_size(grid.size, "result");
  return grid;
}

void Resampling::add_to(Draft& draft) const {
  const Description image = draft.image();
  const bool holds_labels = image.meaning != Description::Meaning::Intensities;
  Sampling sampling{
      interpolation.value_or(holds_labels ? Interpolation::Label : Interpolation::Linear)};
  sampling.fill = fill;
  if (antialias && sampling.selects())
    throw InvalidArgument("`antialias` would mix labels; it needs linear, cubic or sinc");
  if (!may_overlap(route, {{}, grid.size}, {{}, image.size}))
    draft.warn(text("the new grid does not overlap the image, so every voxel is ", fill));

  // The kernels only clamp, so any other rule is laid round the input first.
  sampling.is_padded = needs_padding(sampling, boundary);
  Index3 margin;
  for (int axis = 0; axis < 3; ++axis) {
    const bool is_constant = image.size[axis] == 1 && boundary != Boundary::Zero;
    sampling.on_voxels[axis] = is_constant || route.meets_voxels(axis);
    if (!sampling.on_voxels[axis] && sampling.is_padded) margin[axis] = sampling.radius();
  }
  sampling.faces = {margin, image.size};
  if (antialias) blur_before_shrinking(*this, draft);
  if (sampling.interpolation == Interpolation::Cubic) {
    make_coefficients(sampling, boundary, draft);
  } else {
    pad(margin, boundary, draft);
  }
  draft.add(Resample{Route(route).then(shift_by(margin)),
                     sampling,
                     {{}, draft.image().size},
                     grid.size,
                     shift_by(margin).after(grid.to_input),
                     image.can_hold(fill),
                     may_be_default && !holds_labels});
  if (holds_labels && sampling.selects() && !image.can_hold(fill))
    draft.note_meaning(image.meaning == Description::Meaning::Mask
                           ? Description::Meaning::MaskOrLabels
                           : image.meaning);
}

}  // namespace volfilt::detail
