#pragma once

#include <functional>

#include "volfilt/view.h"

namespace volfilt::gpu {
struct Queue;
}

namespace volfilt::detail {

/// A primitive that brings its own kernels, so that only the front end that needs them builds them.
struct Guest {
  std::function<void(const ConstView& input, const View& output)> on_cpu;
  std::function<void(const gpu::Queue&, const ConstView& input, const View& output)> on_gpu;
  bool takes_batches = false;
};

}  // namespace volfilt::detail
