#pragma once

#include "volfilt/detail/any_operation.h"
#include "volfilt/run.h"

namespace volfilt::engine {

/// Rewrites operations into what a back end of this kind executes. Pointwise ones in a row become
/// one, a conversion stands wherever a kernel cannot load or store a type itself, and each
/// algorithm is chosen, from the whole volume. Never empty.
detail::Operations lower(const detail::Operations& operations, const Workload& work,
                         Device::Kind kind);

}  // namespace volfilt::engine
