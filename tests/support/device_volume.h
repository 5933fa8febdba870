#pragma once

#include <cuda_runtime_api.h>

#include <memory>

#include "runtime/handles.h"
#include "runtime/queue.h"
#include "support/volume.h"

namespace volfilt::test {

/// The default stream and pool of the first GPU.
inline gpu::Queue default_queue() {
  gpu::Queue queue;
  gpu::check(cudaDeviceGetDefaultMemPool(&queue.pool, 0), "find the pool");
  queue.limits = gpu::current_limits();
  return queue;
}

/// A volume in an allocation of its own that ends with its last voxel, so that a sanitizer sees any
/// access past it. Gaps between rows are never initialised.
template <class T>
class DeviceVolume {
 public:
  DeviceVolume(const Volume<T>& host, std::int64_t row_pitch)
      : view_{nullptr, voxel_type_of<T>(), host.box, row_pitch, row_pitch * host.box.size.y} {
    const std::int64_t last = view_.offset_of(host.box.end() - Index3{1, 1, 1});
    gpu::check(cudaMalloc(&view_.data, (last + 1) * sizeof(T)), "allocate");
    memory_.reset(view_.data);
    copy(host.view(), view_);
  }

  explicit DeviceVolume(const Volume<T>& host) : DeviceVolume(host, host.box.size.x) {}

  const View& view() const { return view_; }

  Volume<T> download() const {
    Volume<T> host(view_.box);
    copy(view_, host.view());
    return host;
  }

 private:
  static void copy(const ConstView& from, const View& to) {
    const Index3 size = from.box.size;
    gpu::check(cudaDeviceSynchronize(), "finish");
    gpu::check(
        cudaMemcpy2D(to.data, to.row_pitch * sizeof(T), from.data, from.row_pitch * sizeof(T),
                     size.x * sizeof(T), size.y * size.z, cudaMemcpyDefault),
        "copy");
    gpu::check(cudaDeviceSynchronize(), "finish");
  }

  View view_;
  std::unique_ptr<void, gpu::Release<cudaFree>> memory_;
};

}  // namespace volfilt::test
