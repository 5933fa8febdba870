#pragma once

namespace volfilt::gpu {

/// What launchers size their work by.
struct Limits {
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most shared memory that a block can have.
};

Limits limits_of(int index);

/// Throws `DeviceError`, saying why, unless GPU `index` exists and can run our kernels.
void require_usable(int index);

}  // namespace volfilt::gpu
