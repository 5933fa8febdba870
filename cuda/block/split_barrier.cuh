#pragma once

#include "block/hopper.cuh"
#include "block/memory.cuh"

namespace volfilt::gpu {

/// A barrier in shared memory, at which to arrive and to wait are separate steps. Its phases are
/// told apart by their parity: 0 for the first, 1 for the second, and so on by turns.
class SplitBarrier {
 public:
  __device__ explicit SplitBarrier(int place)
      : address_(shared_address(shared_barriers() + place)) {}

  __device__ unsigned address() const { return address_; }

  /// For one thread to call, before a `__syncthreads()`.
  __device__ void initialise([[maybe_unused]] int arrivals) const {
    VOLFILT_ON_HOPPER(
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_), "r"(arrivals)
                     : "memory"));
  }

  __device__ void arrive() const {
    VOLFILT_ON_HOPPER(asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_)
                                   : "memory"));
  }

  __device__ void wait([[maybe_unused]] int parity) const {
    VOLFILT_ON_HOPPER(
        asm volatile("{ .reg .pred arrived;"
                     "  again: mbarrier.try_wait.parity.shared::cta.b64 arrived, [%0], %1;"
                     "  @!arrived bra again; }" ::"r"(address_),
                     "r"(parity)
                     : "memory"));
  }

 private:
  unsigned address_;
};

/// A split barrier for the whole block, which keeps count of its phases.
template <int Threads>
class Gate {
 public:
  /// Every thread makes one, before a `__syncthreads()`.
  __device__ explicit Gate(int place) : barrier_(place) {
    if (threadIdx.x == 0) barrier_.initialise(Threads);
  }

  __device__ void arrive() const { barrier_.arrive(); }

  __device__ void wait() {
    barrier_.wait(parity_);
    parity_ ^= 1;
  }

 private:
  SplitBarrier barrier_;
  int parity_ = 0;
};

}  // namespace volfilt::gpu
