#pragma once

#include "cpu/keys.h"
#include "volfilt/operations/selecting.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

/// Finds the last value in `order` under a box or a cross, by sweeps over the whole volume whose
/// time hardly grows with the radius.
void sweep_lines(const Morphology& shape, Order order, const ConstView& input, const View& output);

}  // namespace volfilt::cpu
