#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Separable {
  static constexpr const char* kName = "separable";

  std::array<Taps, 3> taps = {};
  bool normalize = false;
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    return {"Convolve each axis with your own weights",
            "This is true convolution: 1,0,-1 gives the next voxel minus the previous one.",
            {parameter("taps", &Separable::taps, kinds::taps(),
                       "The weights along an axis. One that has none is left alone")
                 .required(),
             parameter("normalize", &Separable::normalize, kinds::flag(),
                       "Divide each axis's weights by their sum"),
             boundary_parameter(&Separable::boundary)},
            {"ct.mha -o binomial.mha separable --x 1,2,1 --y 1,2,1 --z 1,2,1 --normalize",
             "ct.mha -o sobel_x.mha separable --x 1,0,-1 --y 1,2,1 --z 1,2,1"}};
  }

  void add_to(detail::Draft& draft) const {
    draft.add(recipes::SeparableConvolution{taps, normalize, boundary}.make());
  }
};

}  // namespace volfilt::steps
