#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/bus.h"
#include "runtime/queue.h"

namespace volfilt::gpu {

/// What one GPU keeps between calls, because making it costs more than a filter.
class Pools {
 public:
  /// Those of the current device. They last as long as the process.
  static Pools& of_current_device();

  Queue queue(cudaStream_t stream) const { return {stream, memory_, limits_}; }

  /// The device memory that is free or idle in our pool, less a margin.
  std::int64_t available_memory() const;

  /// A bus for the caller alone. Waits if all are in use, which bounds the pinned memory.
  std::shared_ptr<Bus> lease_bus();

  void release_idle();

 private:
  explicit Pools(int index);

  Limits limits_;
  cudaMemPool_t memory_ = nullptr;

  std::mutex mutex_;
  std::condition_variable bus_returned_;
  std::vector<std::unique_ptr<Bus>> idle_buses_;
  std::size_t leased_buses_ = 0;
};

}  // namespace volfilt::gpu
