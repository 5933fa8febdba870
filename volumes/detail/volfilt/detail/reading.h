#pragma once

#include <array>

namespace volfilt::detail {

/// The result of a measurement. After a fault its values are harmless.
struct Reading {
  enum class Fault { None, NoVoxels, Constant, Infinite, TooManyBins, NotWhole };

  std::array<double, 2> values = {0, 1};
  Fault fault = Fault::None;
};

}  // namespace volfilt::detail
