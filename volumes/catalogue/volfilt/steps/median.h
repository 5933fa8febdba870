#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Median {
  static constexpr const char* kName = "median";

  Lengths radius = recipes::kOneVoxel;

  static detail::Entry entry() {
    using namespace detail;
    return {"Remove specks with the median of a box",
            "The faces are clamped, and NaN sorts last.",
            {parameter("radius", &Median::radius, kinds::radius(),
                       "How far the box reaches from its centre")
                 .positional()},
            {"ct.mha -o clean.mha median", "ct.mha -o in_plane.mha median --radius 2,2,0"}};
  }

  void add_to(detail::Draft& draft) const { draft.add(recipes::Median{radius}.make(draft.grid())); }
};

}  // namespace volfilt::steps
