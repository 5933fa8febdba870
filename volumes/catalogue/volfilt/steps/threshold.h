#pragma once

#include <cmath>
#include <limits>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Threshold {
  static constexpr const char* kName = "threshold";

  std::optional<double> min = {};
  std::optional<double> max = {};
  bool otsu = false;

  static detail::Entry entry() {
    using namespace detail;
    const Kind<double> level = kinds::number(kinds::Allowed::Infinity);
    return {
        "Make a mask of the voxels within a range",
        "The result is uint8: 1 within the range, and 0 elsewhere and at NaN.",
        {parameter("min", &Threshold::min, level, "The least value that is marked").positional(),
         parameter("max", &Threshold::max, level, "The greatest value that is marked").positional(),
         parameter("otsu", &Threshold::otsu, kinds::flag(),
                   "Mark what lies above Otsu's threshold, as scikit-image finds it")},
        {"ct.nii.gz -o bone.nii.gz threshold --min 300",
         "t1.nii.gz -o head.nii.gz gaussian --sigma 1 threshold --otsu"}};
  }

  void check() const {
    if (otsu == (min || max))
      throw detail::WrongOptions("give `min`, `max` or both, or else `otsu`");
    detail::check_bounds(min, max);
  }

  void add_to(detail::Draft& draft) const {
    using Kind = detail::Term::Kind;
    if (otsu) return draft.add({Kind::IsAbove, draft.measure(detail::Statistic::OtsuThreshold)});
    const double low = min.value_or(-ValueRange::kInfinity);
    const double high = max.value_or(ValueRange::kInfinity);
    const VoxelType type = draft.image().type;
    if (is_half(type)) {
      // So that a bound includes a voxel that was stored as that number.
      const auto rounded = [&](double bound) {
        return detail::visit_stored_type(type, [&](auto zero) {
          const auto [value, saturated] = detail::convert_voxel<decltype(zero)>(bound);
          return saturated ? bound : static_cast<double>(value);
        });
      };
      return draft.add({Kind::IsWithin, rounded(low), rounded(high)});
    }
    if (!is_integer(type)) return draft.add({Kind::IsWithin, low, high});

    // The arithmetic would take a bound to the nearest value of the type, which may be outside it.
    const double first = std::ceil(low);
    const double last = std::floor(high);
    const bool misses_type = visit_type(type, [&](auto zero) {
      using Limits = std::numeric_limits<decltype(zero)>;
      return first >= static_cast<double>(Limits::max()) + 1 ||
             last < static_cast<double>(Limits::lowest());
    });
    draft.add({Kind::IsWithin, misses_type ? 1 : first, misses_type ? 0 : last});
  }
};

}  // namespace volfilt::steps
