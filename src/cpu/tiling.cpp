#include "cpu/tiling.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "cpu/threads.h"

namespace volfilt::cpu {
namespace {

constexpr double kVoxelCost = 6;
constexpr double kRowCost = 2500;  // A new row is often a new page, and stalls the prefetcher.
constexpr double kTileCost = 100'000;
constexpr double kCacheBytes = 256 << 10;  // What stays in a small second-level cache.

Index3 tile_counts(Index3 region, Index3 tile) {
  return {divide_up(region.x, tile.x), divide_up(region.y, tile.y), divide_up(region.z, tile.z)};
}

/// The extents that cut `size` into about 1, 2, 3, 4, 6, 8, 12 and so on equal parts.
std::vector<std::int64_t> extents_to_try(std::int64_t size, std::int64_t granule) {
  std::vector<std::int64_t> extents = {size};
  for (std::int64_t parts = 2; extents.back() > granule;
       parts += parts % 3 == 0 ? parts / 3 : parts / 2) {
    const std::int64_t extent = round_up(divide_up(size, parts), granule);
    if (extent < extents.back()) extents.push_back(extent);
  }
  return extents;
}

/// How long the region takes, in units of one whole tile on one thread.
double tile_times(Index3 region, Index3 tile, std::int64_t threads) {
  const std::int64_t tiles = tile_counts(region, tile).product();
  const double busy = static_cast<double>(region.product()) / static_cast<double>(tile.product());
  const auto idle = static_cast<double>(round_up(tiles, threads) - tiles);
  // Threads do not keep pace, so at the end some also wait for a part of a tile.
  return (busy + idle) / static_cast<double>(threads) + (threads > 1 ? 0.25 : 0);
}

}  // namespace

Index3 footprint(Index3 tile, Index3 kernel, Index3 volume) {
  // The apron in x is written out, while rows and slices that repeat are shared.
  return {tile.x + kernel.x - 1, std::min(tile.y + kernel.y - 1, volume.y),
          std::min(tile.z + kernel.z - 1, volume.z)};
}

double memory_cost(Index3 size) {
  return kVoxelCost * static_cast<double>(size.product()) +
         kRowCost * static_cast<double>(size.y * size.z);
}

double spill_cost(std::int64_t bytes) {
  const double excess = static_cast<double>(bytes) / kCacheBytes;
  return excess > 1 ? std::log2(excess) : 0;
}

std::int64_t unbroken_voxels(const ConstView& view) {
  const Index3 size = view.box.size;
  if (view.is_packed()) return size.product();
  return view.row_pitch == size.x ? size.x * size.y : size.x;
}

void share_stretches(const Box& region, std::int64_t unbroken,
                     const std::function<void(const Stretches&)>& work) {
  constexpr std::int64_t kVoxelsPerTask = 1 << 14;
  parallel_for(region.voxels(), kVoxelsPerTask, [&](std::int64_t first, std::int64_t end) {
    work({region, unbroken, first, end});
  });
}

void for_each_run(const Box& region, const std::function<void(Index3, std::int64_t)>& visit) {
  share_stretches(region, region.size.x, [&](const Stretches& share) { share.for_each(visit); });
}

Tiling::Tiling(const Box& region, Index3 granule, const std::function<double(Index3)>& cost)
    : region_(region) {
  const std::int64_t threads = thread_count();
  const std::vector<std::int64_t> heights = extents_to_try(region.size.y, granule.y);
  const std::vector<std::int64_t> depths = extents_to_try(region.size.z, granule.z);

  double best = std::numeric_limits<double>::infinity();
  for (const std::int64_t width : extents_to_try(region.size.x, granule.x)) {
    for (const std::int64_t height : heights) {
      for (const std::int64_t depth : depths) {
        const Index3 size{width, height, depth};
        const double time = tile_times(region.size, size, threads) * (cost(size) + kTileCost);
        if (time < best) {
          best = time;
          tile_size_ = size;
        }
      }
    }
  }
}

Tiling::Tiling(const Box& region, Index3 largest)
    : region_(region), tile_size_(Box{region.begin, largest}.clipped_to(region).size) {
  constexpr std::int64_t kTilesPerThread = 4;
  constexpr std::int64_t kLeastVoxels = 1 << 12;
  const std::int64_t share =
      std::max(region.voxels() / (kTilesPerThread * thread_count()), kLeastVoxels);
  while (tile_size_.product() > share && tile_size_.y * tile_size_.z > 1) {
    const int axis = tile_size_.z >= tile_size_.y ? 2 : 1;
    tile_size_[axis] = divide_up(tile_size_[axis], 2);
  }
}

std::optional<Box> Tiling::tile(std::int64_t index) const {
  const Index3 counts = tile_counts(region_.size, tile_size_);
  if (index >= counts.product()) return std::nullopt;
  const Index3 offset{index % counts.x * tile_size_.x, index / counts.x % counts.y * tile_size_.y,
                      index / (counts.x * counts.y) * tile_size_.z};
  return Box{region_.begin + offset, tile_size_}.clipped_to(region_);
}

void Tiling::on_each_thread(const std::function<void()>& work) const {
  const std::int64_t tiles = tile_counts(region_.size, tile_size_).product();
  parallel_for(std::min<std::int64_t>(thread_count(), tiles), 1,
               [&](std::int64_t /*first*/, std::int64_t /*end*/) { work(); });
}

}  // namespace volfilt::cpu
