#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/resampling.h"

namespace volfilt::steps {

struct Warp {
  static constexpr const char* kName = "warp";

  FieldImage field = {};
  Interpolation interpolation = Interpolation::Linear;
  double fill = 0;
  std::optional<GridImage> like = {};

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Correct distortion with a displacement field",
        "Each voxel takes the value at its own position plus the displacement there.",
        {parameter("field", &Warp::field, kinds::field(), "Displacements in mm").required(),
         parameter("interpolation", &Warp::interpolation, kinds::interpolation(),
                   "Of the image. Use label or nearest for labels"),
         fill_parameter(&Warp::fill), like_parameter(&Warp::like)},
        {"bold.nii.gz -o unwarped.nii.gz warp --field 1Warp.nii.gz",
         "labels.mha -o moved.mha warp --field field.mha --interpolation nearest",
         "ct.nii.gz -o moved.nii.gz warp --field 1Warp.nii.gz --like fixed.nii.gz --fill -1000"}};
  }

  void add_to(detail::Draft& draft) const {
    using detail::OutputGrid;
    const OutputGrid grid = like ? OutputGrid::like(*like, draft) : OutputGrid{draft.image().size};
    detail::Resampling resampling{grid, route_by(field, grid, draft), interpolation, fill};
    resampling.may_be_default = interpolation == Interpolation::Linear;
    resampling.add_to(draft);
    if (like) draft.adopt(*like);
  }
};

}  // namespace volfilt::steps
