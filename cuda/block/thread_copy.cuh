#pragma once

#include "block/memory.cuh"

// Copies from global to shared memory that each thread makes for itself, on any chip.
namespace volfilt::gpu {

/// Starts to copy one `Unit` from global to shared memory, or to clear it without reading `from`.
/// Chips before compute capability 8.0 do it at once.
template <class Unit>
__device__ void copy_async(const void* from, void* to, bool clear) {
#if __CUDA_ARCH__ >= 800
  // Vectors bypass L1. Smaller copies cannot.
  if constexpr (sizeof(Unit) == 16) {
    asm volatile(
        "{ .reg .pred clear; setp.ne.u32 clear, %2, 0;"
        "  cp.async.cg.shared.global [%0], [%1], 16, clear; }" ::"r"(shared_address(to)),
        "l"(from), "r"(int{clear}));
  } else {
    asm volatile(
        "{ .reg .pred clear; setp.ne.u32 clear, %2, 0;"
        "  cp.async.ca.shared.global [%0], [%1], %3, clear; }" ::"r"(shared_address(to)),
        "l"(from), "r"(int{clear}), "n"(sizeof(Unit)));
  }
#else
  Unit unit{};
  if (!clear) unit = *static_cast<const Unit*>(from);
  *static_cast<Unit*>(to) = unit;
#endif
}

/// Closes this thread's current group of copies.
__device__ inline void commit_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.commit_group;" ::: "memory");
#endif
}

/// Waits until all but this thread's latest `Pending` groups have arrived. Other threads see them
/// after a barrier.
template <int Pending = 0>
__device__ void await_own_copies() {
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_group %0;" ::"n"(Pending) : "memory");
#endif
}

}  // namespace volfilt::gpu
