#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>

#include "volfilt/view.h"

namespace volfilt::cpu {

constexpr std::int64_t divide_up(std::int64_t value, std::int64_t divisor) {
  return (value + divisor - 1) / divisor;
}

constexpr std::int64_t round_up(std::int64_t value, std::int64_t multiple) {
  return divide_up(value, multiple) * multiple;
}

/// The size of what is read from `volume` to make `tile`, away from the faces.
Index3 footprint(Index3 tile, Index3 kernel, Index3 volume);

// Costs are rough, and their unit is one multiply-add of one voxel.

/// The cost of reading or writing a box of a volume, row by row.
double memory_cost(Index3 size);

/// What each use of a voxel of scratch adds when a thread's `bytes` of it outgrow the cache.
double spill_cost(std::int64_t bytes);

/// How many voxels follow each other with no gap: a row's, a slice's or all.
std::int64_t unbroken_voxels(const ConstView& view);

/// One thread's share of a region: its voxels from `first` up to `end`, counted with x innermost.
struct Stretches {
  Box region;
  std::int64_t unbroken;
  std::int64_t first;
  std::int64_t end;

  /// Calls `visit(position, count)` for stretches that pass no multiple of `unbroken` voxels.
  template <class Visitor>
  void for_each(Visitor&& visit) const {
    for_each(unbroken, visit);
  }

  template <class Visitor>
  void for_each(std::int64_t longest, Visitor&& visit) const {
    if (first == end) return;
    Index3 at = position_of(first);
    std::int64_t until_gap = unbroken - first % unbroken;
    for (std::int64_t voxel = first; voxel < end;) {
      const std::int64_t count = std::min({until_gap, end - voxel, longest});
      visit(region.begin + at, count);
      voxel += count;
      until_gap = count == until_gap ? unbroken : until_gap - count;
      // A division takes as long as a short row.
      const bool goes_down = at.x + count == region.size.x && at.y + 1 < region.size.y;
      at = goes_down ? Index3{0, at.y + 1, at.z} : position_of(voxel);
    }
  }

  Index3 position_of(std::int64_t voxel) const {
    const std::int64_t row = voxel / region.size.x;
    return {voxel % region.size.x, row % region.size.y, row / region.size.y};
  }
};

void share_stretches(const Box& region, std::int64_t unbroken,
                     const std::function<void(const Stretches&)>& work);

/// Shares `region` among the threads, as runs of `count` voxels along x.
void for_each_run(const Box& region,
                  const std::function<void(Index3 first, std::int64_t count)>& visit);

/// Cuts a region into tiles and shares them among the threads.
class Tiling {
 public:
  /// Takes the tile size, a multiple of `granule` or the region's own, that should finish first.
  /// `cost` weighs one tile: small ones repeat their aprons and large ones leave the cache.
  Tiling(const Box& region, Index3 granule, const std::function<double(Index3)>& cost);

  /// Takes `largest`, or less along z and y until each thread has a few tiles.
  Tiling(const Box& region, Index3 largest);

  /// Only tiles at the region's far faces are smaller.
  Index3 tile_size() const { return tile_size_; }

  /// Calls `worker(tile)` for each tile, where each thread gets its worker from `make_worker()`.
  template <class MakeWorker>
  void run(const MakeWorker& make_worker) const {
    std::atomic<std::int64_t> next{0};
    on_each_thread([&] {
      std::optional<Box> box = tile(next++);
      if (!box) return;
      for (auto worker = make_worker(); box; box = tile(next++)) worker(*box);
    });
  }

 private:
  std::optional<Box> tile(std::int64_t index) const;
  void on_each_thread(const std::function<void()>& work) const;

  Box region_;
  Index3 tile_size_;
};

}  // namespace volfilt::cpu
