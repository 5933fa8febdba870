#pragma once

#include "volfilt/detail/distances.h"
#include "volfilt/detail/entry.h"
#include "volfilt/detail/labelling.h"

namespace volfilt::steps {

struct Distance {
  static constexpr const char* kName = "distance";

  bool inside = false;
  bool is_signed = false;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Measure the distance to a mask",
        "In mm, from each voxel's centre to that of the nearest voxel that is neither 0 nor NaN. "
        "It is infinity if there is none.",
        {parameter("inside", &Distance::inside, kinds::flag(),
                   "Measure to the nearest voxel outside the mask"),
         parameter(
             "signed", &Distance::is_signed, kinds::flag(),
             "The distance to the mask outside it, and minus that to the background within it")},
        {"tumour.nii.gz -o distance.nii.gz distance",
         "ct.nii.gz -o depth.nii.gz threshold --min 4 distance --inside",
         "ct.nii.gz -o level_set.nii.gz threshold --min 90 distance --signed"}};
  }

  void check() const {
    if (inside && is_signed) throw detail::WrongOptions("give `inside` or `signed`, not both");
  }

  void add_to(detail::Draft& draft) const {
    using Side = detail::DistanceMap::Side;
    const Side side = is_signed ? Side::Signed : inside ? Side::Inside : Side::Outside;
    warn_if_sheared(draft);
    draft.add(detail::DistanceMap{side, draft.grid().spacing, take_mask(draft)});
  }
};

}  // namespace volfilt::steps
