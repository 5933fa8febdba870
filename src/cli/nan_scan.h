#pragma once

#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::cli {

/// Whether a NaN in the input would reach its neighbours.
bool spreads_nan(const Pipeline& pipeline);

/// For a packed frame. It runs at the speed of memory, and reads no integers.
bool holds_nan(const ConstView& frame);

}  // namespace volfilt::cli
