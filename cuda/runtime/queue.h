#pragma once

#include <cuda_runtime_api.h>

#include <cstdint>
#include <memory>

#include "runtime/cards.h"
#include "runtime/check.h"
#include "volfilt/detail/text.h"

namespace volfilt::gpu {

/// Where a launcher puts its work: a stream of the current device, and that device's memory pool.
struct Queue {
  cudaStream_t stream = nullptr;
  cudaMemPool_t pool = nullptr;
  Limits limits;
  int batch = 1;          ///< The frames that each launch serves, along the y of its grid.
  int reading_pitch = 0;  ///< From a frame's measurements to the next frame's.

  std::int64_t frames() const { return batch; }
  Queue for_one_frame() const { return {stream, pool, limits}; }

  /// Allocated, and freed, in the stream's order.
  std::shared_ptr<void> allocate(std::int64_t bytes) const {
    void* memory = nullptr;
    const cudaError_t status = cudaMallocFromPoolAsync(&memory, bytes, pool, stream);
    if (status != cudaSuccess) {
      check(status, ("allocate " + detail::size_text(bytes) + " of GPU memory").c_str());
    }
    return {memory, [on = stream](void* block) { discard(cudaFreeAsync(block, on)); }};
  }

  /// Sets device memory to zero, in the stream's order.
  void clear(void* memory, std::int64_t bytes) const {
    check(cudaMemsetAsync(memory, 0, bytes, stream), "clear GPU memory");
  }

  void wait() const { check(cudaStreamSynchronize(stream), "finish its work"); }

  /// Copies device memory to the host, and waits for it.
  void read(const void* memory, void* host, std::int64_t bytes) const {
    check(cudaMemcpyAsync(host, memory, bytes, cudaMemcpyDeviceToHost, stream),
          "copy a result to the host");
    wait();
  }
};

}  // namespace volfilt::gpu
