#pragma once

#include "runtime/queue.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::gpu {

using SeparableLaunch = void (*)(const Queue&, const Separable&, const ConstView&, const View&);

/// The kernel that does all of `op` in one pass over memory, or null if none can.
SeparableLaunch choose_fused(const Limits& limits, const Separable& op, const ConstView& input,
                             const View& output);

}  // namespace volfilt::gpu
