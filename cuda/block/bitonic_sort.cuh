#pragma once

#include "block/memory.cuh"

// A block sorts any number of items in global memory by their `key`. All steps but a few work on
// one chunk at a time in shared memory. Every thread of the block makes every call.
namespace volfilt::gpu {

constexpr int kSortedChunkBytes = 32 << 10;

template <class Item, int Threads>
class BitonicSort {
 public:
  __device__ static void run(Item* items, int count) {
    each_chunk(items, count, [](Item* chunk, int length) {
      for (int half = 1; half < length; half *= 2) {
        order_pairs(chunk, length, half, 2 * half - 1);
        finish_merging(chunk, length, half / 2, 1);
      }
    });
    for (int half = kChunk; half < count; half *= 2) {
      order_pairs(items, count, half, 2 * half - 1);
      finish_merging(items, count, half / 2, kChunk);
      each_chunk(items, count,
                 [](Item* chunk, int length) { finish_merging(chunk, length, kChunk / 2, 1); });
    }
  }

 private:
  static constexpr int kChunk = kSortedChunkBytes / sizeof(Item);

  /// Pairs each place that lacks the bit `half` with the one that differs in the bits `flip`. The
  /// higher key always goes up, so places beyond the end need not exist.
  __device__ static void order_pairs(Item* items, int count, int half, int flip) {
    for (int pair = static_cast<int>(threadIdx.x);; pair += Threads) {
      const int low = 2 * pair - (pair & (half - 1));
      if (low >= count) break;
      const int high = low ^ flip;
      if (high >= count) continue;
      const Item a = items[low];
      const Item b = items[high];
      if (a.key <= b.key) continue;
      items[low] = b;
      items[high] = a;
    }
    __syncthreads();
  }

  __device__ static void finish_merging(Item* items, int count, int widest, int narrowest) {
    for (int gap = widest; gap >= narrowest; gap /= 2) order_pairs(items, count, gap, gap);
  }

  template <class Work>
  __device__ static void each_chunk(Item* items, int count, Work work) {
    Item* const chunk = shared_memory<Item>();
    for (; count > 0; count -= kChunk, items += kChunk) {
      const int length = min(count, kChunk);
      for (int i = static_cast<int>(threadIdx.x); i < length; i += Threads) chunk[i] = items[i];
      __syncthreads();
      work(chunk, length);
      for (int i = static_cast<int>(threadIdx.x); i < length; i += Threads) items[i] = chunk[i];
    }
    __syncthreads();
  }
};

}  // namespace volfilt::gpu
