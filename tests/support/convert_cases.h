#pragma once

#include <cstdint>
#include <functional>
#include <optional>

#include "volfilt/view.h"

namespace volfilt::test {

/// A back end's `convert`, on host memory. It gives how many voxels saturated, if it counts them.
using ConvertFunction = std::function<std::optional<std::int64_t>(const ConstView&, const View&)>;

/// Checks every pair of types, in each of the `layouts`, on the values where rounding or saturation
/// changes. The expectation shares no code with the back ends.
void expect_right_conversions(const ConvertFunction& convert);

}  // namespace volfilt::test
