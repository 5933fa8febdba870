#pragma once

#include "volfilt/device.h"
#include "volfilt/operations.h"

namespace volfilt::engine {

/// The quickest operation that gives the same result to rounding, on a volume of this size and
/// type.
Operation choose_algorithm(const Operation& operation, Index3 volume, VoxelType type,
                           Device::Kind kind);

}  // namespace volfilt::engine
