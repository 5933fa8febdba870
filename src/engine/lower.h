#pragma once

#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::engine {

/// Checks a request, and rewrites its pipeline into what the back ends execute: every change of
/// type is spelled out, and each algorithm is chosen, from the whole volume. Never empty.
Pipeline lower(const Pipeline& pipeline, const ConstView& input, const View& output);

}  // namespace volfilt::engine
