#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct ApplyMask {
  static constexpr const char* kName = "apply-mask";

  SideImage mask = {};
  double fill = 0;

  static detail::Entry entry() {
    using namespace detail;
    return {"Replace the voxels outside a mask",
            "The result keeps the input's type if that holds `fill`.",
            {parameter("mask", &ApplyMask::mask, kinds::mask(),
                       "Keep the voxels where this is neither 0 nor NaN")
                 .required(),
             parameter("fill", &ApplyMask::fill, kinds::number(kinds::Allowed::InfinityAndNan),
                       "What the others become")},
            {"t1.nii.gz -o brain_only.nii.gz apply-mask --mask brain.nii.gz",
             "ct.nii.gz -o no_table.nii.gz apply-mask --mask body.nii.gz --fill -1000"}};
  }

  void add_to(detail::Draft& draft) const {
    detail::Pointwise::Link link(detail::Term::Kind::KeepInMask, place_mask(mask, draft));
    link.constants = {fill};
    link.constants_fit = draft.image().can_hold(fill);
    draft.add(link);
  }
};

}  // namespace volfilt::steps
