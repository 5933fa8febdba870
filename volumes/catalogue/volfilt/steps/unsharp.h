#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Unsharp {
  static constexpr const char* kName = "unsharp";

  Lengths sigma = recipes::Unsharp{}.sigma;
  double amount = 0.5;
  double threshold = 0;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Sharpen by adding what a blur would take away",
        "",
        {parameter("sigma", &Unsharp::sigma, kinds::width(), "The size of the detail").positional(),
         parameter("amount", &Unsharp::amount, kinds::number(), "Multiplies the detail"),
         parameter("threshold", &Unsharp::threshold, kinds::number(kinds::Allowed::NotNegative),
                   "Is taken off the detail's magnitude first, so weaker detail is left alone")},
        {"t1.nii.gz -o sharp.nii.gz unsharp",
         "ct.mha -o sharp.mha unsharp --sigma 2 --amount 1 --threshold 20"}};
  }

  void add_to(detail::Draft& draft) const {
    draft.add(recipes::Unsharp{sigma, amount, threshold}.make(draft.grid()));
  }
};

}  // namespace volfilt::steps
