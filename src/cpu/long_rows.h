#pragma once

#include <functional>

#include "volfilt/operations/selecting.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

using ShapeFilter = std::function<void(const Morphology& shape, const ConstView&, const View&)>;

/// Runs a filter that pays for each row. If the rows are very short, it runs on a copy in which x
/// is exchanged with a long axis, as it is in the shape.
void on_long_rows(const Morphology& shape, const ConstView& input, const View& output,
                  const ShapeFilter& filter_rows);

}  // namespace volfilt::cpu
