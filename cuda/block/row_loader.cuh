#pragma once

#include "block/thread_copy.cuh"

namespace volfilt::gpu {

/// Copies a tile of a fixed size into shared memory value by value, for rows that are not aligned.
/// A warp takes whole rows, so that a copy costs little more than its own instruction.
template <class T, int Threads, int Columns, int Rows, int Pitch>
struct RowLoader {
  static constexpr int kSpans = divide_up(Columns, kLanes);
  static constexpr int kListedColumns = kSpans * kLanes;

  /// Starts one group of copies from slice `z`. `columns` has the x that each of `kListedColumns`
  /// reads, and `row_offsets` each row's `row_offset`. Either is negative for zeros.
  __device__ static void load(const Source<T>& source, int z, const int* columns,
                              const std::int64_t* row_offsets, T* tile) {
    const int lane = static_cast<int>(threadIdx.x % kLanes);
    const int warp = static_cast<int>(threadIdx.x / kLanes);
    const int slice = source.slice(z);
    const char* from[kSpans];
    bool zeros[kSpans];
#pragma unroll
    for (int span = 0; span < kSpans; ++span) {
      const int x = columns[span * kLanes + lane];
      from[span] = reinterpret_cast<const char*>(source.at(x, 0, slice));
      zeros[span] = (x | slice) < 0;
    }

    // Only the last turn of each loop can overshoot, and so has a test in it.
    constexpr int kWarps = Threads / kLanes;
    T* const to = tile + warp * Pitch + lane;
#pragma unroll
    for (int row = 0; row < Rows; row += kWarps) {
      if (row + kWarps > Rows && row + warp >= Rows) break;
      const std::int64_t offset = row_offsets[row + warp];
#pragma unroll
      for (int span = 0; span < kSpans; ++span) {
        if ((span + 1) * kLanes > Columns && span * kLanes + lane >= Columns) break;
        copy_async<T>(from[span] + offset, to + row * Pitch + span * kLanes,
                      zeros[span] || offset < 0);
      }
    }
    commit_copies();
  }
};

}  // namespace volfilt::gpu
