#pragma once

#include <limits>

#include "block/memory.cuh"

// A block sorts any number of items by their `key`: each chunk in shared memory, and then the
// chunks in global memory. A thread makes a short run of every merge, and finds by bisection where
// that starts (Odeh et al.'s merge path). CUB's block sorts take only what fits in registers.
namespace volfilt::gpu {

template <class Item, int Threads>
class MergeSort {
 public:
  /// Odd, so that a warp's stores spread over the banks.
  static constexpr int kRun = sizeof(Item) <= 8 ? 11 : 7;
  static constexpr int kChunk = kRun * Threads;
  static constexpr int kSharedBytes = kChunk * sizeof(Item);

  /// Every thread of the block calls it. `fill(first, length, to)` is also called by all, and
  /// gives those of the items. Returns the one of `items` and `spare` that holds the result.
  template <class Fill>
  __device__ static Item* run(int count, Fill fill, Item* items, Item* spare) {
    Item* const chunk = shared_memory<Item>();
    for (int first = 0; first < count; first += kChunk) {
      const int length = min(count - first, kChunk);
      fill(first, length, chunk);
      __syncthreads();
      sort_chunk(chunk, length);
      for (int i = static_cast<int>(threadIdx.x); i < length; i += Threads)
        items[first + i] = chunk[i];
      __syncthreads();
    }
    for (int runs = Threads; runs * kRun < count; runs *= 2) {
      for (int run = static_cast<int>(threadIdx.x); run * kRun < count; run += Threads)
        store(merged(items, count, runs, run), spare, count, run);
      __syncthreads();
      Item* const latest = spare;
      spare = items;
      items = latest;
    }
    return items;
  }

 private:
  struct Run {
    Item at[kRun];
  };

  __device__ static void sort_chunk(Item* chunk, int count) {
    const int run = static_cast<int>(threadIdx.x);
    Run own = sorted(chunk, count, run);
    for (int runs = 1;; runs *= 2) {
      store(own, chunk, count, run);
      __syncthreads();
      if (runs * kRun >= count) return;
      if (run * kRun < count) own = merged(chunk, count, runs, run);
      __syncthreads();
    }
  }

  /// It exchanges only neighbours, so what stands in for items beyond the end stays there.
  __device__ static Run sorted(const Item* from, int count, int run) {
    constexpr Item kLast{std::numeric_limits<decltype(Item::key)>::max(), 0};
    Run own;
#pragma unroll
    for (int i = 0; i < kRun; ++i)
      own.at[i] = run * kRun + i < count ? from[run * kRun + i] : kLast;
#pragma unroll
    for (int round = 0; round < kRun; ++round) {
#pragma unroll
      for (int i = round % 2; i + 1 < kRun; i += 2) {
        const Item a = own.at[i];
        const Item b = own.at[i + 1];
        own.at[i] = a.key <= b.key ? a : b;
        own.at[i + 1] = a.key <= b.key ? b : a;
      }
    }
    return own;
  }

  /// One run of the merge of two sorted lists, each of `runs` runs.
  __device__ static Run merged(const Item* from, int count, int runs, int run) {
    const int start = (run & -2 * runs) * kRun;
    const int middle = min(start + runs * kRun, count);
    const int end = middle + min(runs * kRun, count - middle);

    // The run starts at `a` in the first list, and at `both - a` in the second.
    const int both = run * kRun + middle;
    int a = max(start, both - end);
    for (int high = min(run * kRun, middle); a < high;) {
      const int probe = (a + high) / 2;
      const bool is_taken = from[probe].key <= from[both - 1 - probe].key;
      a = is_taken ? probe + 1 : a;
      high = is_taken ? high : probe;
    }

    int b = both - a;
    Item at_a = from[min(a, end - 1)];
    Item at_b = from[min(b, end - 1)];
    Run own;
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      const bool takes_b = b < end && (a >= middle || at_b.key < at_a.key);
      own.at[i] = takes_b ? at_b : at_a;
      a += takes_b ? 0 : 1;
      b += takes_b ? 1 : 0;
      const Item next = from[min(takes_b ? b : a, end - 1)];
      at_a = takes_b ? at_a : next;
      at_b = takes_b ? next : at_b;
    }
    return own;
  }

  __device__ static void store(const Run& own, Item* to, int count, int run) {
#pragma unroll
    for (int i = 0; i < kRun; ++i) {
      if (run * kRun + i < count) to[run * kRun + i] = own.at[i];
    }
  }
};

}  // namespace volfilt::gpu
