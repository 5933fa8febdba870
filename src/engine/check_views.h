#pragma once

#include "volfilt/view.h"

namespace volfilt::engine {

/// Throws `InvalidArgument` unless a run can make `output` from `input`.
void check_views(const ConstView& input, const ConstView& output);

}  // namespace volfilt::engine
