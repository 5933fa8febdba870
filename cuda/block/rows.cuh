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

/// For a kernel whose warps take many rows each, so that few report what they have seen.
template <class... Parameters, class... Arguments>
void share_rows(const Queue& queue, void (*kernel)(Parameters...), const Box& box,
                const Arguments&... arguments) {
  const Launcher launch(queue, kernel, kRowThreads);
  const auto useful = divide_up<std::int64_t>(box.size.y * box.size.z, kRowThreads / kLanes);
  launch(std::min(launch.resident_blocks(), useful), arguments...);
}

/// In such a kernel, calls `visit(y, z)` for this warp's rows, in their order.
template <class Visitor>
__device__ void for_each_own_row(int3 size, Visitor visit) {
  const int warps = static_cast<int>(gridDim.x) * (kRowThreads / kLanes);
  const int2 step{warps % size.y, warps / size.y};
  for (int2 row = own_row(size); row.y < size.z;) {
    visit(row.x, row.y);
    row = {row.x + step.x, row.y + step.y};
    if (row.x >= size.y) row = {row.x - size.y, row.y + 1};
  }
}

}  // namespace volfilt::gpu
