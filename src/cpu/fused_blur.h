#pragma once

#include "volfilt/operations/linear.h"

namespace volfilt::cpu {

/// In float32, between views of that or of narrower types. Returns how many voxels saturated.
std::int64_t blur(const Separable& operation, const ConstView& input, const View& output);

}  // namespace volfilt::cpu
