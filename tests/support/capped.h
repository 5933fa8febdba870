#pragma once

#include "volfilt/detail/any_operation.h"
#include "volfilt/run.h"

namespace volfilt::test {

/// Runs within `cap` bytes of a GPU, or of the CPU behind a simulated bus.
RunReport run_capped(Device device, std::int64_t cap, const detail::Operations& operations,
                     const std::vector<Frame>& frames);

}  // namespace volfilt::test
