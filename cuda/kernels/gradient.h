#pragma once

#include "runtime/queue.h"
#include "volfilt/detail/statistics.h"

// The two halves of a `Scan::Kind::Gradient`.
namespace volfilt::gpu {

void scan_gradient(const Queue& queue, const detail::Scan& scan, const ConstView& slab);
void conclude_gradient(const Queue& queue, const detail::Scan& scan);

}  // namespace volfilt::gpu
