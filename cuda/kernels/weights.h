#pragma once

#include <memory>
#include <vector>

#include "runtime/queue.h"

namespace volfilt::gpu {

/// A copy of `bytes` bytes, a multiple of 4, in device memory. They travel as kernel arguments, so
/// unlike a copy from pageable memory this never waits for the stream, and a graph can capture it.
std::shared_ptr<void> send_bytes(const Queue& queue, const void* data, std::size_t bytes);

template <class T>
std::shared_ptr<const T> send_weights(const Queue& queue, const std::vector<T>& weights) {
  static_assert(sizeof(T) % 4 == 0, "only whole words are sent");
  return std::static_pointer_cast<const T>(
      send_bytes(queue, weights.data(), weights.size() * sizeof(T)));
}

}  // namespace volfilt::gpu
