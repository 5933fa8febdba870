#pragma once

#include <algorithm>
#include <limits>

#include "block/marches.cuh"
#include "block/volumes.cuh"
#include "runtime/queue.h"

namespace volfilt::gpu {

/// What a kernel's arguments may take. Toolkits from 12.1 on accept more, so they do not enforce
/// it.
constexpr std::size_t kArgumentBytes = 4 << 10;

/// What is left of that for weights.
constexpr int kWeightBytes = 3600;

/// A kernel, with the block that it runs in. With any `__shared__` variables of its own, all its
/// shared memory must stay within 48 KiB, as the request for more leaves no room for them.
template <class... Parameters>
class Launcher {
  static_assert((sizeof(Parameters) + ...) <= kArgumentBytes);

 public:
  Launcher(const Queue& queue, void (*kernel)(Parameters...), int threads, int shared_bytes = 0)
      : queue_(queue),
        kernel_(kernel),
        threads_(threads),
        shared_bytes_(shared_bytes + kReservedSharedBytes) {
    if (shared_bytes_ <= kDefaultSharedBytes) return;
    // Always the whole limit, so that host threads with different needs cannot lower it.
    check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               queue.limits.shared_bytes + kReservedSharedBytes),
          "reserve shared memory");
  }

  /// How many blocks the device runs at once.
  std::int64_t resident_blocks() const {
    int each = 0;
    check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&each, kernel_, threads_, shared_bytes_),
          "load a kernel");
    return std::int64_t{std::max(each, 1)} * queue_.limits.multiprocessors;
  }

  /// How long each block's march should be, when each of `columns` marches of `length` steps can be
  /// shared among several blocks, and each block spends `warm_up` steps before its first output.
  int march_length(std::int64_t columns, int length, int warm_up) const {
    const std::int64_t slots = resident_blocks();
    columns *= queue_.batch;
    const auto most_parts = std::min<std::int64_t>(length, divide_up(kMostWaves * slots, columns));
    int best = length;
    auto least_time = std::numeric_limits<std::int64_t>::max();
    for (int parts = 1; parts <= most_parts; ++parts) {
      const int part = divide_up(length, parts);
      const std::int64_t time = divide_up(columns * parts, slots) * (part + warm_up);
      if (time < least_time) {
        least_time = time;
        best = part;
      }
    }
    return best;
  }

  /// Tiles of x and y, with z shared among as many blocks as `march_length` finds best.
  Tiling march_along_z(int3 size, int2 tile, int warm_up) const {
    const std::int64_t columns = Tiling(size, {tile.x, tile.y, size.z}).blocks();
    return {size, {tile.x, tile.y, march_length(columns, size.z, warm_up)}};
  }

  /// Marches that taper, or even ones if the longest would last only a few times its `warm_up`.
  Marches tapering_marches(std::int64_t columns, int length, int warm_up) const {
    const auto per_wave =
        static_cast<int>(std::max<std::int64_t>(resident_blocks() / (columns * queue_.batch), 1));
    const Marches tapered = Marches::tapered(length, per_wave);
    if (tapered.longest() >= kWarmUpsToTaper * warm_up) return tapered;
    return Marches::even(march_length(columns, length, warm_up));
  }

  /// `blocks` are those for one frame.
  void operator()(std::int64_t blocks, const Parameters&... arguments) const {
    if (blocks > std::numeric_limits<int>::max()) {
      throw DeviceError("the volume has too many tiles for one launch");
    }
    const dim3 grid(static_cast<unsigned>(blocks), queue_.batch);
    kernel_<<<grid, threads_, shared_bytes_, queue_.stream>>>(arguments...);
    check(cudaGetLastError(), "launch a kernel");
  }

 private:
  static constexpr int kDefaultSharedBytes = 48 << 10;
  static constexpr int kMostWaves = 8;
  static constexpr int kWarmUpsToTaper = 8;

  const Queue& queue_;
  void (*kernel_)(Parameters...);
  int threads_;
  int shared_bytes_;
};

}  // namespace volfilt::gpu
