#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Vesselness {
  static constexpr const char* kName = "vesselness";

  std::vector<double> sigmas = {1, 2, 4};  // In a clinical scan, 1 mm alone finds mostly noise.
  double alpha = 0.5;
  double beta = 0.5;
  double gamma = 5;
  bool dark = false;

  static detail::Entry entry() {
    using namespace detail;
    const Kind<double> weight = kinds::number(kinds::Allowed::NotNegative);
    return {
        "Enhance tubes with Frangi's measure",
        "Each voxel gets the best score of several scales.",
        {parameter("sigmas", &Vesselness::sigmas, kinds::scales(),
                   "Scales in mm. A tube answers most at a sigma of about 0.7 of its radius")
             .positional(),
         parameter("alpha", &Vesselness::alpha, weight, "Higher values reject plates more"),
         parameter("beta", &Vesselness::beta, weight, "Lower values reject blobs more"),
         parameter(
             "gamma", &Vesselness::gamma, weight,
             "The level of noise, in the image's units. Lower it for an image scaled to 0 to 1"),
         parameter("dark", &Vesselness::dark, kinds::flag(),
                   "Find dark tubes, such as airways, and not bright ones")},
        {"angio.mha -o vessels.mha vesselness --sigmas 1,2,4,8",
         "ct.mha -o airways.mha vesselness --sigmas 1,2 --dark --gamma 100"}};
  }

  void add_to(detail::Draft& draft) const {
    Objectness objectness{alpha, beta, gamma};
    objectness.bright = !dark;
    draft.add(recipes::Vesselness{sigmas, objectness}.make(draft.grid()));
  }
};

}  // namespace volfilt::steps
