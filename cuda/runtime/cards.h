#pragma once

namespace volfilt::gpu {

/// Shared memory that every block has besides what its kernel asks for.
inline constexpr int kReservedSharedBytes = 128;

/// What launchers size their work by.
struct Limits {
  int multiprocessors = 0;
  int shared_bytes = 0;  ///< The most shared memory that a kernel can ask for.
  bool hopper = false;   ///< Whether the chip, and our code for it, has Hopper's features.
};

/// Those of the current device.
Limits current_limits();

/// Throws `DeviceError`, saying why, unless this process can use CUDA. Quick once it has.
void require_driver();

/// Throws `DeviceError`, saying why, unless GPU `index` exists and can run our kernels.
void require_usable(int index);

}  // namespace volfilt::gpu
