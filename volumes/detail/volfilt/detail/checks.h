#pragma once

#include <cmath>
#include <optional>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"
#include "volfilt/operations/common.h"

// Checks of parameters. Each throws `InvalidArgument`, with `name` as the sentence's subject.
namespace volfilt::detail {

inline void check_finite(double value, const char* name) {
  if (!std::isfinite(value)) throw InvalidArgument(text(name, " must be finite, not ", value));
}

inline void check_not_negative(double value, const char* name) {
  if (value >= 0 && std::isfinite(value)) return;
  throw InvalidArgument(text(name, " must be a finite number of 0 or more, not ", value));
}

inline void check_positive(double value, const char* name) {
  if (value > 0 && std::isfinite(value)) return;
  throw InvalidArgument(text(name, " must be a finite number above 0, not ", value));
}

inline void check_count(std::int64_t value, std::int64_t least, const char* name) {
  constexpr std::int64_t kMost = 1'000'000;
  if (value >= least && value <= kMost) return;
  throw InvalidArgument(text(name, " must be from ", least, " to ", kMost, ", not ", value));
}

/// For a step's `min` and `max`, of which either may be missing.
inline void check_bounds(std::optional<double> min, std::optional<double> max) {
  const double low = min.value_or(-HUGE_VAL);
  const double high = max.value_or(HUGE_VAL);
  if (!(low <= high))
    throw InvalidArgument(text("`min` is ", low, ", which is not at or below `max`, ", high));
}

/// For example "2,2,0".
template <class Triple>
std::string listed(const Triple& values) {
  return text(values[0], ",", values[1], ",", values[2]);
}

/// For a filter that visits each voxel of its window.
inline void check_window(Index3 radius) {
  for (int axis = 0; axis < 3; ++axis) {
    if (radius[axis] >= 0 && radius[axis] <= kMaxWindowRadius) continue;
    throw InvalidArgument(
        text("the radius must be from 0 to ", kMaxWindowRadius, " voxels, not ", radius[axis]));
  }
}

}  // namespace volfilt::detail
