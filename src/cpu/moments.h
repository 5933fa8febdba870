#pragma once

#include "volfilt/detail/statistics.h"

namespace volfilt::cpu {

/// The order of the additions depends on `count` alone.
detail::Moments moments_of_run(const double* values, std::int64_t count);

}  // namespace volfilt::cpu
