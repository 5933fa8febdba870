#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

/// Neither width has a default: one sets the cost, and the other depends on the image's units.
struct Bilateral {
  static constexpr const char* kName = "bilateral";

  Lengths sigma = {};
  double range_sigma = 0;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Denoise by averaging nearby voxels of like value",
        "The time grows with the cube of `sigma`.",
        {parameter("sigma", &Bilateral::sigma, kinds::width(),
                   "The Gaussian over distance, cut at 2.5 sigma. Start near one voxel")
             .required(),
         parameter("range-sigma", &Bilateral::range_sigma, kinds::number(kinds::Allowed::Positive),
                   "The Gaussian over differences, in the image's units. Set it above the noise "
                   "and below the edges to keep")
             .required()},
        {"ct.mha -o clean.mha bilateral --sigma 1.5 --range-sigma 50"}};
  }

  void add_to(detail::Draft& draft) const {
    draft.add(recipes::Bilateral{sigma, range_sigma}.make(draft.grid()));
  }
};

}  // namespace volfilt::steps
