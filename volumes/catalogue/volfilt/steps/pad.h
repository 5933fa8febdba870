#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Pad {
  static constexpr const char* kName = "pad";

  Lengths by = {};
  std::optional<double> fill = {};
  std::optional<Boundary> boundary = {};

  static detail::Entry entry() {
    using namespace detail;
    return {"Add voxels beyond each face",
            "Every voxel keeps its place in the patient. The result keeps the input's type if that "
            "holds `fill`. One length for all of three axes, or three equal ones, leaves out an "
            "axis of one voxel.",
            {parameter("by", &Pad::by, kinds::extent(), "How much to add on each side").required(),
             parameter("fill", &Pad::fill, kinds::number(kinds::Allowed::InfinityAndNan),
                       "The value of the new voxels. The default is 0"),
             parameter("boundary", &Pad::boundary, kinds::boundary(),
                       "Take them from the image by this rule, in place of `fill`")},
            {"ct.nii.gz -o padded.nii.gz pad --by 10mm --fill -1000",
             "t1.nii.gz -o padded.nii.gz pad --by 8,8,2 --boundary reflect"}};
  }

  void check() const {
    if (fill && boundary) throw detail::WrongOptions("give `fill` or `boundary`, not both");
  }

  void add_to(detail::Draft& draft) const {
    const Box volume{{}, draft.image().size};
    const Box box = volume.grown(detail::voxels_to_cover(by, draft.grid()));
    const detail::Rearrange move{
        volume, boundary.value_or(Boundary::Zero), fill.value_or(0), {box.begin}};
    draft.add(detail::Regrid{move, box.size, draft.image().can_hold(move.fill)});
  }
};

}  // namespace volfilt::steps
