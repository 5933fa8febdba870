#pragma once

#include "volfilt/detail/executor.h"

namespace volfilt::engine {

/// One operation's share of a slab.
struct Task {
  detail::Executor& executor;
  Box volume;  ///< The whole, of which `input` holds a window.
  ConstView input;
  View output;
  detail::Saturation saturation;
};

/// Enqueues a lowered operation, as one of the executor's primitives or as several.
void apply(const Operation& operation, const Task& task);

}  // namespace volfilt::engine
