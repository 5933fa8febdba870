#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Warp {
  using Interpolation = volfilt::Warp::Interpolation;
  static constexpr const char* kName = "warp";

  FieldImage field = {};
  Interpolation interpolation = Interpolation::Linear;

  static detail::Entry entry() {
    using namespace detail;
    return {"Correct distortion with a displacement field",
            "Each voxel takes the value at its own position plus the displacement there, or 0 "
            "where that lies over half a voxel beyond a face.",
            {parameter("field", &Warp::field, kinds::field(), "Displacements in mm").required(),
             parameter("interpolation", &Warp::interpolation,
                       kinds::choice<Interpolation>("Interpolation", "interpolation",
                                                    {"linear", "nearest"}),
                       "Of the image. Use nearest for labels")},
            {"bold.nii.gz -o unwarped.nii.gz warp --field 1Warp.nii.gz",
             "labels.mha -o moved.mha warp --field field.mha --interpolation nearest"}};
  }

  void add_to(detail::Draft& draft) const { draft.add(warp_by(field, interpolation, draft)); }
};

}  // namespace volfilt::steps
