#pragma once

#include "volfilt/view.h"

// The least that the CPU could take, on all of its threads.
namespace volfilt::bench {

/// The time to `memcpy` a packed volume into memory that has been written before.
double time_host_copy(const ConstView& from);

/// Fused multiply-adds a second, in float32, with the widest vectors that the CPU has.
double host_fma_rate();

}  // namespace volfilt::bench
