#pragma once

#include "volfilt/detail/regions.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

/// The views have one size, and any types.
detail::Regions measure_regions(const ConstView& image, const ConstView& labels);

}  // namespace volfilt::cpu
