#pragma once

#include "runtime/queue.h"
#include "volfilt/detail/regions.h"
#include "volfilt/view.h"

namespace volfilt::gpu {

/// Both views are in device memory, and have one size. It waits for the stream.
detail::Regions measure_regions(const Queue& queue, const ConstView& image,
                                const ConstView& labels);

}  // namespace volfilt::gpu
