#pragma once

#include <array>

#include "volfilt/operations/linear.h"

namespace volfilt::detail {

/// Two filters for each axis, of one length, which make eight separable filters. Bit `axis` of
/// the number of one says that it takes the second along that axis.
struct SeparablePair {
  static constexpr int kProducts = 8;

  Separable first;
  std::array<Taps, 3> second;

  Separable product(int number) const {
    Separable filter = first;
    for (int axis = 0; axis < 3; ++axis) {
      if ((number >> axis & 1) != 0) filter.taps[axis] = second[axis];
    }
    return filter;
  }
};

/// Where the response to each product goes. One with no data is not wanted. They have one box.
using PairOutputs = std::array<View, SeparablePair::kProducts>;

}  // namespace volfilt::detail
