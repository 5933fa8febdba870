#pragma once

#include <cstdint>
#include <string>

namespace volfilt {

/// One number that a step found.
struct Measurement {
  std::string step;  ///< Such as "normalize".
  std::string name;  ///< "mean", "sd", "min", "max", "threshold", or such as "percentile 99.5".
  std::int64_t frame = 0;
  double value = 0;
};

}  // namespace volfilt
