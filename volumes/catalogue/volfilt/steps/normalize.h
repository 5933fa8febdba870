#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Normalize {
  enum class Method { ZScore, Range };
  static constexpr const char* kName = "normalize";

  Method method = Method::ZScore;
  std::optional<SideImage> mask = {};

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Shift and scale the values to a standard range",
        "",
        {parameter("method", &Normalize::method,
                   kinds::choice<Method>("NormalizeMethod", "method", {"zscore", "range"}),
                   "The first gives a mean of 0 and a standard deviation of 1, and the second "
                   "values from 0 to 1")
             .positional(),
         parameter("mask", &Normalize::mask, kinds::mask(),
                   "Measure only where this is neither 0 nor NaN. Every voxel is still scaled")},
        {"t1.nii.gz -o z.nii.gz normalize --mask brain.nii.gz",
         "pet.nii -o unit.nii normalize --method range"}};
  }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    const bool range = method == Method::Range;
    const Slot reading =
        draft.measure(range ? Statistic::Range : Statistic::MeanAndDeviation, mask);
    draft.add({range ? Term::Kind::Stretch : Term::Kind::Standardise, reading});
  }
};

}  // namespace volfilt::steps
