#pragma once

#include <vector>

#include "runtime/queue.h"

// Tables on the device. Some primitives read one back to decide how to go on.
namespace volfilt::gpu {

template <class T>
std::shared_ptr<T> allocate_array(const Queue& queue, std::int64_t count) {
  return std::static_pointer_cast<T>(queue.allocate(count * std::int64_t{sizeof(T)}));
}

template <class T>
std::shared_ptr<T> allocate_zeros(const Queue& queue, std::int64_t count) {
  auto array = allocate_array<T>(queue, count);
  queue.clear(array.get(), count * sizeof(T));
  return array;
}

/// Waits for the stream.
template <class T>
std::vector<T> download(const Queue& queue, const T* array, std::int64_t count) {
  std::vector<T> host(count);
  queue.read(array, host.data(), count * sizeof(T));
  return host;
}

/// Waits for the stream.
template <class T>
std::shared_ptr<T> upload(const Queue& queue, const std::vector<T>& host) {
  auto array = allocate_array<T>(queue, static_cast<std::int64_t>(host.size()));
  check(cudaMemcpyAsync(array.get(), host.data(), host.size() * sizeof(T), cudaMemcpyHostToDevice,
                        queue.stream),
        "copy a table to the GPU");
  queue.wait();
  return array;
}

/// Whether the stream's work goes into a graph, and so cannot be waited for.
inline bool is_captured(const Queue& queue) {
  cudaStreamCaptureStatus status{};
  check(cudaStreamIsCapturing(queue.stream, &status), "inspect the stream");
  return status != cudaStreamCaptureStatusNone;
}

}  // namespace volfilt::gpu
