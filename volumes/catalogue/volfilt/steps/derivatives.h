#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

/// By central differences.
template <recipes::Derivative::Measure Which>
struct Derivative {
  static constexpr bool kIsLaplacian = Which == recipes::Derivative::Measure::Laplacian;
  static constexpr const char* kName = kIsLaplacian ? "laplacian" : "gradient-magnitude";

  Lengths sigma = {};
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    const std::vector<Parameter> parameters = {
        parameter("sigma", &Derivative::sigma, kinds::width(), "Blur first with this Gaussian")
            .positional(),
        boundary_parameter(&Derivative::boundary)};
    if (kIsLaplacian) {
      return {"Sum the second derivatives, per square mm",
              "It takes differences. For radiomics, the standard's filter is the step "
              "laplacian-of-gaussian.",
              parameters,
              {"ct.mha -o blobs.mha laplacian --sigma 2"}};
    }
    return {"Find edges: the length of the gradient, per mm",
            "",
            parameters,
            {"t1.nii.gz -o edges.nii.gz gradient-magnitude --sigma 1",
             "ct.mha -o edges.mha median gradient-magnitude"}};
  }

  void add_to(detail::Draft& draft) const {
    draft.add(recipes::Derivative{Which, sigma, boundary}.make(draft.grid()));
  }
};

using GradientMagnitude = Derivative<recipes::Derivative::Measure::GradientMagnitude>;
using Laplacian = Derivative<recipes::Derivative::Measure::Laplacian>;

}  // namespace volfilt::steps
