#pragma once

#include "volfilt/run.h"

namespace volfilt::engine {

/// Validates a pipeline, and rewrites it into what a back end of this kind executes: every change
/// of type is spelled out, and each algorithm is chosen, from the whole volume. Never empty.
Pipeline lower(const Pipeline& pipeline, const Workload& work, Device::Kind kind);

}  // namespace volfilt::engine
