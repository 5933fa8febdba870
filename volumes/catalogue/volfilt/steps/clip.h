#pragma once

#include "volfilt/detail/checks.h"
#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Clip {
  static constexpr const char* kName = "clip";

  std::optional<double> min = {};
  std::optional<double> max = {};
  std::optional<std::array<double, 2>> percentiles = {};
  std::optional<SideImage> mask = {};

  static detail::Entry entry() {
    using namespace detail;
    const Kind<double> level = kinds::number(kinds::Allowed::Infinity);
    return {"Limit the values to a range",
            "NaN stays. The result keeps the input's type if that holds the bounds given.",
            {parameter("min", &Clip::min, level, "What lies below this becomes this").positional(),
             parameter("max", &Clip::max, level, "What lies above this becomes this").positional(),
             parameter("percentiles", &Clip::percentiles, kinds::percentiles(),
                       "Measure the two bounds, as NumPy's percentile does"),
             parameter("mask", &Clip::mask, kinds::mask(),
                       "Measure `percentiles` only where this is neither 0 nor NaN")},
            {"ct.nii.gz -o window.nii.gz clip --min -1000 --max 400",
             "t1.nii.gz -o robust.nii.gz clip --percentiles 0.5,99.5 --mask brain.nii.gz"}};
  }

  void check() const {
    if (percentiles.has_value() == (min || max))
      throw detail::WrongOptions("give `min`, `max` or both, or else `percentiles`");
    if (mask && !percentiles)
      throw detail::WrongOptions("`mask` says where to measure, so it needs `percentiles`");
    detail::check_bounds(min, max);
  }

  void add_to(detail::Draft& draft) const {
    detail::Pointwise::Link link(detail::Term::Kind::Clip, min.value_or(-ValueRange::kInfinity),
                                 max.value_or(ValueRange::kInfinity));
    const Description& image = draft.image();
    if (percentiles) {
      link.constants_fit = !is_integer(image.type) && !is_half(image.type);
      link.reading = draft.measure(detail::Statistic::Percentiles, mask, *percentiles);
    } else {
      const auto [low, high] = link.constants;
      link.constants_fit = (low == -ValueRange::kInfinity || image.can_hold(low)) &&
                           (high == ValueRange::kInfinity || image.can_hold(high));
    }
    draft.add(link);
  }
};

}  // namespace volfilt::steps
