#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Mean {
  static constexpr const char* kName = "mean";

  Lengths radius = recipes::kOneVoxel;
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Average a box round each voxel",
        "",
        {parameter("radius", &Mean::radius, kinds::radius(),
                   "How far the box reaches from its centre")
             .positional(),
         boundary_parameter(&Mean::boundary)},
        {"ct.mha -o mean.mha mean --radius 2", "ct.mha -o thick_slices.mha mean --radius 0,0,5mm"}};
  }

  void add_to(detail::Draft& draft) const {
    draft.add(recipes::Mean{radius, boundary}.make(draft.grid()));
  }
};

}  // namespace volfilt::steps
