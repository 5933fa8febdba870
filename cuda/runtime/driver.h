#pragma once

#include <cuda.h>

#include <string>

#include "runtime/check.h"

namespace volfilt::gpu {

/// A function of the driver, fetched at run time. Linking to it would stop the library from loading
/// on a machine without one.
template <class Function>
Function* driver_call(const char* name) {
  void* function = nullptr;
#if CUDART_VERSION >= 12050
  check(cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault), "find a call");
#else
  check(cudaGetDriverEntryPoint(name, &function, cudaEnableDefault), "find a call");
#endif
  if (function == nullptr) throw DeviceError(std::string("the NVIDIA driver lacks ") + name);
  return reinterpret_cast<Function*>(function);
}

}  // namespace volfilt::gpu
