#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "volfilt/error.h"

namespace volfilt::gpu {

/// Throws unless `status` is success. `action` completes "CUDA failed to ...".
inline void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  static_cast<void>(cudaGetLastError());  // Or the next launch would be blamed for it.
  const std::string message =
      std::string("CUDA failed to ") + action + ": " + cudaGetErrorString(status);
  if (status == cudaErrorMemoryAllocation) throw OutOfMemory(message);
  throw DeviceError(message);
}

/// For clean-up, which cannot throw. A fault that lasts is reported by the next checked call.
inline void discard(cudaError_t status) noexcept {
  if (status != cudaSuccess) static_cast<void>(cudaGetLastError());
}

}  // namespace volfilt::gpu
