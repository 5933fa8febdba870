#pragma once

#include "volfilt/detail/any_operation.h"
#include "volfilt/device.h"

namespace volfilt::engine {

/// The quickest equivalent of an operation that computes in `type`, for this volume and back end.
/// Throws `InvalidArgument` if its weights do not fit that type.
detail::AnyOperation choose_algorithm(const detail::AnyOperation& operation, Index3 volume,
                                      VoxelType type, Device::Kind kind);

}  // namespace volfilt::engine
