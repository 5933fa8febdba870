#pragma once

#include "block/keys.cuh"
#include "block/memory.cuh"
#include "block/rows.cuh"
#include "kernels/weights.h"
#include "volfilt/operations/selecting.h"

// The highest key under any shape, which is a set of chords along x. A warp makes a piece of a row.
// It takes the widest chords first, and widens what it has by a voxel before the next narrower ones
// join. So each chord is one load, however wide it is.
namespace volfilt::gpu::extreme_chords {

constexpr int kVoxelsPerLane = 4;
constexpr int kLongestPiece = 512;
constexpr int kMinBlocks = 4;

struct Shape {
  int radius;            ///< Along x.
  const short2* chords;  ///< Their y and z, from the widest to the narrowest.
  const int* ends;       ///< For each half width, the place after its last chord.
};

template <class Key>
__device__ void take_chords(const Keyed<Key>& volumes, const short2* chords, int count, int3 voxel,
                            int columns, Key (&best)[kVoxelsPerLane]) {
  const StoredSource& source = volumes.source;
  const char* const column = source.voxel(voxel.x, 0, 0);
  for (; count > 0; count -= kLanes, chords += kLanes) {
    // Each lane finds the row of one chord for all.
    const short2 chord = chords[min(own_lane(), count - 1)];
    const std::int64_t row = clamped(voxel.y + chord.x, source.size.y) * source.row_pitch +
                             clamped(voxel.z + chord.y, source.size.z) * source.slice_pitch;
    volumes.with_loader([&](auto key_at) {
      const auto take = [&](int inside) {
#pragma unroll 2
        for (int lane = 0; lane < min(count, kLanes); ++lane) {
          const char* const from = column + __shfl_sync(kWholeWarp, row, lane);
#pragma unroll
          for (int i = 0; i < kVoxelsPerLane; ++i) {
            if (i * kLanes < inside) best[i] = max(best[i], key_at(from, i * kLanes));
          }
        }
      };
      // The common case gets code of its own, with no tests in it.
      if (columns + own_lane() >= kVoxelsPerLane * kLanes) {
        take(kVoxelsPerLane * kLanes);
      } else {
        take(columns);
      }
    });
  }
}

/// `room` is the longest piece with its apron.
template <class Key>
__global__ void __launch_bounds__(kRowThreads, kMinBlocks)
    dilate_chords(const __grid_constant__ Keyed<Key> volumes, const Shape shape, const int room,
                  const Tiling tiling) {
  const StoredSource& source = volumes.source;
  const StoredTarget& target = volumes.target;
  int3 first = tiling.corner();
  first.y += static_cast<int>(threadIdx.x / kLanes);
  if (first.y >= target.size.y) return;
  const int outputs = min(kLongestPiece, target.size.x - first.x);
  const int centre = target.origin.x + first.x;
  const int left = max(centre - shape.radius, 0);
  const int columns = min(centre + outputs + shape.radius, source.size.x) - left;
  Key* wider = shared_memory<Key>() + threadIdx.x / kLanes * 2 * room;
  Key* narrower = wider + room;

  for (int reach = shape.radius, done = 0; reach >= 0; done = shape.ends[reach--]) {
    for (int start = 0; start < columns; start += kVoxelsPerLane * kLanes) {
      const int x = start + own_lane();
      Key best[kVoxelsPerLane];
#pragma unroll
      for (int i = 0; i < kVoxelsPerLane; ++i) {
        const int at = x + i * kLanes;
        best[i] = KeyCoder<Key>::kLowest;
        if (reach < shape.radius && at < columns)
          best[i] = max(wider[at], max(wider[max(at - 1, 0)], wider[min(at + 1, columns - 1)]));
      }
      take_chords(volumes, shape.chords + done, shape.ends[reach] - done,
                  {left + x, target.origin.y + first.y, target.origin.z + first.z}, columns - x,
                  best);
#pragma unroll
      for (int i = 0; i < kVoxelsPerLane; ++i) {
        if (x + i * kLanes < columns) narrower[x + i * kLanes] = best[i];
      }
    }
    __syncwarp();
    Key* const latest = narrower;
    narrower = wider;
    wider = latest;
  }
  for (int x = own_lane(); x < outputs; x += kVoxelsPerLane * kLanes) {
    Key keys[kVoxelsPerLane];
#pragma unroll
    for (int i = 0; i < kVoxelsPerLane; ++i)
      keys[i] = wider[centre - left + min(x + i * kLanes, outputs - 1)];
    volumes.store(keys, divide_up(outputs - x, kLanes), target.voxel(first.x + x, first.y, first.z),
                  kLanes * target.width);
  }
}

template <class Key>
void launch(const Queue& queue, const Morphology& op, Order order, const ConstView& input,
            const View& output) {
  const int3 radius = to_int3(op.radius);
  std::vector<std::vector<short2>> by_half_width(radius.x + 1);
  for (auto z = static_cast<short>(-radius.z); z <= radius.z; ++z) {
    for (auto y = static_cast<short>(-radius.y); y <= radius.y; ++y) {
      if (const std::int64_t half_width = op.half_width(y, z); half_width >= 0)
        by_half_width[half_width].push_back({y, z});
    }
  }
  std::vector<short2> chords;
  std::vector<int> ends(radius.x + 1);
  for (int reach = radius.x; reach >= 0; --reach) {
    chords.insert(chords.end(), by_half_width[reach].begin(), by_half_width[reach].end());
    ends[reach] = static_cast<int>(chords.size());
  }

  const int room = std::min(kLongestPiece + 2 * radius.x, static_cast<int>(input.box.size.x));
  const int warp_bytes = 2 * room * sizeof(Key);
  const int warps = std::min(kRowThreads / kLanes, queue.limits.shared_bytes / warp_bytes);
  const Tiling tiling(to_int3(output.box.size), {kLongestPiece, warps, 1});
  Launcher(queue, dilate_chords<Key>, warps * kLanes, warps * warp_bytes)(
      tiling.blocks(), {input, output, order},
      {radius.x, send_weights(queue, chords).get(), send_weights(queue, ends).get()}, room, tiling);
}

}  // namespace volfilt::gpu::extreme_chords
