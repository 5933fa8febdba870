#pragma once

#include "runtime/queue.h"
#include "volfilt/operations/selecting.h"

namespace volfilt::gpu {

/// The last rank under a shape: a dilation in which NaN is the largest value.
void filter_last(const Queue& queue, const Morphology& element, const ConstView& input,
                 const View& output);

/// Enough for that, and for any dilation or erosion.
std::int64_t scratch_bytes_of_keys(const Morphology& element, const ConstView& input,
                                   const View& output);

}  // namespace volfilt::gpu
