#pragma once

#include <functional>

#include "volfilt/detail/executor.h"

namespace volfilt::test {

/// A back end's `map`, on host memory. An operand that shares memory with the output is that view.
using MapFunction =
    std::function<void(const detail::Formula&, const detail::Operands&, const View&)>;

/// Checks every formula in float32 and float64, in each of the `layouts` and in place, against
/// plain float64 expressions that share no code with it.
void expect_right_maps(const MapFunction& map);

}  // namespace volfilt::test
