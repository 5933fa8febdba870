#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/resampling.h"

namespace volfilt::steps {

struct Resample {
  static constexpr const char* kName = "resample";

  std::optional<OneOrEach<recipes::Length>> spacing = {};
  std::optional<OneOrEach<std::int64_t>> size = {};
  std::optional<GridImage> like = {};
  Transforms transforms = {};
  std::optional<Interpolation> interpolation = {};
  bool antialias = false;
  double fill = 0;
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Move to another grid, perhaps through transforms",
        "With none of `spacing/new_spacing`, `size/shape` and `like`, the grid stays. However many "
        "transforms there are, the image is interpolated once.",
        {parameter("spacing/new_spacing", &Resample::spacing, kinds::spacing(),
                   "The new distance between voxels. The volume keeps its centre"),
         parameter("size/shape", &Resample::size, kinds::size(),
                   "The new number of voxels. The volume keeps its outer faces"),
         like_parameter(&Resample::like),
         parameter("transform", &Resample::transforms, kinds::transforms(),
                   "Takes a point of the result to a point of the input"),
         parameter("interpolation", &Resample::interpolation, kinds::interpolation(),
                   "The default is linear, or label for what is known to be labels or a mask"),
         parameter("antialias", &Resample::antialias, kinds::flag(),
                   "Blur first, along the axes that shrink"),
         fill_parameter(&Resample::fill),
         parameter("boundary", &Resample::boundary, kinds::boundary(),
                   "How the image goes on, for a point between its last voxels and its faces")},
        {"ct.nii.gz -o iso.nii.gz resample --spacing 1 --interpolation cubic",
         "ct.nii.gz -o small.nii.gz resample --spacing 3 --antialias",
         "t1.nii.gz -o cube.nii.gz resample --size 32 --interpolation sinc --boundary reflect",
         "labels.nii.gz -o on_pet.nii.gz resample --like pet.nii.gz --interpolation label",
         "t1.nii -o out.nii resample --like mni.nii --transform Warp.nii --transform Affine.mat"}};
  }

  void check() const {
    if (spacing.has_value() + size.has_value() + like.has_value() > 1)
      throw detail::WrongOptions("give only one of `spacing/new_spacing`, `size/shape` and `like`");
  }

  void add_to(detail::Draft& draft) const {
    const detail::OutputGrid grid = grid_for(draft);
    detail::Resampling{
        grid, route_through(transforms, grid, draft), interpolation, fill, boundary, antialias}
        .add_to(draft);
    if (like) draft.adopt(*like);
    if (!transforms.empty()) draft.note_motion();
  }

  detail::OutputGrid grid_for(detail::Draft& draft) const {
    using detail::OutputGrid;
    const recipes::Grid input = draft.grid();
    if (like) return OutputGrid::like(*like, draft);
    if (size) {
      const auto counts = size->along(input.size);
      return OutputGrid::of_size(
          input.size, {counts[0].value_or(1), counts[1].value_or(1), counts[2].value_or(1)});
    }
    std::array<std::optional<double>, 3> millimetres;
    for (int axis = 0; spacing && axis < 3; ++axis) {
      if (const auto length = spacing->along(input.size)[axis]) {
        const bool in_voxels = length->unit == recipes::Length::Unit::Voxels;
        millimetres[axis] = length->value * (in_voxels ? input.spacing[axis] : 1);
      }
    }
    return OutputGrid::of_spacing(input, millimetres);
  }
};

}  // namespace volfilt::steps
