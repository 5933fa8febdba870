#pragma once

#include <limits>

#include "block/memory.cuh"

// A block sorts any number of items in global memory by their `key`. All steps but a few work on
// one chunk at a time in shared memory. The higher key of a pair always goes up, so places beyond
// the end need not exist. Every thread of the block makes every call.
namespace volfilt::gpu {

template <class Item, int Threads>
class BitonicSort {
  static constexpr int kChunk = (32 << 10) / sizeof(Item);

  /// A thread takes this many steps in registers.
  static constexpr int kLevels = 3;

 public:
  static constexpr int kSharedBytes = (kChunk + (kChunk >> kLevels)) * sizeof(Item);

  __device__ static void run(Item* items, int count) {
    each_chunk(items, count, [](int length) {
      for (int levels = 1; 1 << levels < 2 * length; ++levels) merge_in_chunk(length, levels, true);
    });
    for (int half = kChunk; half < count; half *= 2) {
      for (int gap = half; gap >= kChunk; gap /= 2)
        take_steps<1>([&](int i) -> Item& { return items[i]; }, count, gap, gap == half);
      each_chunk(items, count,
                 [](int length) { merge_in_chunk(length, __ffs(kChunk) - 1, false); });
    }
  }

 private:
  /// The gaps spread a warp's groups over the banks.
  __device__ static Item& in_chunk(int i) { return shared_memory<Item>()[i + (i >> kLevels)]; }

  /// The steps whose pairs lie from `gap << (Levels - 1)` down to `gap` apart. The first step of a
  /// merge `mirrors`: it pairs the lower half with the upper one backwards.
  template <int Levels, class At>
  __device__ static void take_steps(At at, int count, int gap, bool mirrors) {
    constexpr int kGroup = 1 << Levels;
    for (int group = static_cast<int>(threadIdx.x);; group += Threads) {
      const int lower = (group & -gap) * kGroup + (group & (gap - 1));
      if (lower >= count) break;
      const int upper = mirrors ? lower ^ (gap - 1) : lower;
      const auto place = [&](int i) { return (i < kGroup / 2 ? lower : upper) + i * gap; };
      Item own[kGroup];
#pragma unroll
      for (int i = 0; i < kGroup; ++i)
        own[i] = place(i) < count ? at(place(i))
                                  : Item{std::numeric_limits<decltype(Item::key)>::max(), 0};
      if (mirrors) {
        order_pairs<kGroup - 1>(own);
      } else {
        order_pairs<kGroup / 2>(own);
      }
      if constexpr (Levels > 2) order_pairs<2>(own);
      if constexpr (Levels > 1) order_pairs<1>(own);
#pragma unroll
      for (int i = 0; i < kGroup; ++i) {
        if (place(i) < count) at(place(i)) = own[i];
      }
    }
    __syncthreads();
  }

  /// Those whose places differ in the bits `Flip`.
  template <int Flip, int Count>
  __device__ static void order_pairs(Item (&own)[Count]) {
#pragma unroll
    for (int low = 0; low < Count; ++low) {
      if (low > (low ^ Flip)) continue;
      const Item a = own[low];
      const Item b = own[low ^ Flip];
      own[low] = a.key <= b.key ? a : b;
      own[low ^ Flip] = a.key <= b.key ? b : a;
    }
  }

  __device__ static void merge_in_chunk(int length, int levels, bool mirrors) {
    const auto at = [](int i) -> Item& { return in_chunk(i); };
    const int odd = levels % kLevels;
    if (odd == 1) take_steps<1>(at, length, 1 << (levels - 1), mirrors);
    if (odd == 2) take_steps<2>(at, length, 1 << (levels - 2), mirrors);
    for (int left = levels - odd; left > 0; left -= kLevels)
      take_steps<kLevels>(at, length, 1 << (left - kLevels), mirrors && left == levels);
  }

  template <class Work>
  __device__ static void each_chunk(Item* items, int count, Work work) {
    for (; count > 0; count -= kChunk, items += kChunk) {
      const int length = min(count, kChunk);
      for (int i = static_cast<int>(threadIdx.x); i < length; i += Threads) in_chunk(i) = items[i];
      __syncthreads();
      work(length);
      for (int i = static_cast<int>(threadIdx.x); i < length; i += Threads) items[i] = in_chunk(i);
    }
    __syncthreads();
  }
};

}  // namespace volfilt::gpu
