#pragma once

#include "block/warp.cuh"
#include "kernels/launch.cuh"

// Kernels in which a warp has a whole row of a volume, or some other item, to itself.
namespace volfilt::gpu {

constexpr int kRowThreads = 256;

__device__ inline std::int64_t own_warp() {
  return std::int64_t{blockIdx.x} * (kRowThreads / kLanes) + threadIdx.x / kLanes;
}

/// This warp's row, as y and z. The warps that are left over have a z beyond the volume.
__device__ inline int2 own_row(int3 size) {
  return {static_cast<int>(own_warp() % size.y), static_cast<int>(own_warp() / size.y)};
}

template <class... Parameters, class... Arguments>
void launch_warps(const Queue& queue, void (*kernel)(Parameters...), std::int64_t warps,
                  const Arguments&... arguments) {
  Launcher(queue, kernel, kRowThreads)(divide_up<std::int64_t>(warps, kRowThreads / kLanes),
                                       arguments...);
}

template <class... Parameters, class... Arguments>
void launch_rows(const Queue& queue, void (*kernel)(Parameters...), const Box& box,
                 const Arguments&... arguments) {
  launch_warps(queue, kernel, box.size.y * box.size.z, arguments...);
}

}  // namespace volfilt::gpu
