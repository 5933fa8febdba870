#pragma once

#include <algorithm>
#include <limits>

namespace volfilt {

/// What values a volume holds. Infinity counts as a value, and NaN does not.
struct ValueRange {
  static constexpr double kInfinity = std::numeric_limits<double>::infinity();

  double least = kInfinity;
  double greatest = -kInfinity;
  bool has_nan = false;

  constexpr bool has_infinity() const { return least == -kInfinity || greatest == kInfinity; }

  /// Whether any value is neither 0 nor NaN, as in a mask that is not empty.
  constexpr bool has_nonzero() const { return least < 0 || greatest > 0; }

  constexpr void include(const ValueRange& other) {
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
    has_nan = has_nan || other.has_nan;
  }
};

}  // namespace volfilt
