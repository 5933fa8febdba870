#pragma once

#include "block/tile_loader.cuh"

namespace volfilt::gpu {

/// One tile of slice after slice, arriving in shared memory a few slices ahead of their use.
template <class T, int Threads, int Columns, int Rows, int Stages>
class SliceStream {
 public:
  static constexpr int kPitch = staggered_pitch<T>(Columns);
  static constexpr int kTileValues = kPitch * Rows;
  static constexpr int kSharedBytes =
      Stages * kTileValues * sizeof(T) + round_up<int>(Rows * sizeof(std::int64_t), 16);

  /// Streams `slices` slices of the tile whose first voxel in the source is `corner`. Every thread
  /// of the block must call this.
  __device__ SliceStream(const Source<T>& source, int3 corner, int needed_columns, int slices,
                         T* shared)
      : loader_(source, corner.x, Columns, needed_columns, kPitch),
        tiles_(shared),
        row_offsets_(reinterpret_cast<std::int64_t*>(shared + Stages * kTileValues)),
        next_z_(corner.z),
        end_z_(corner.z + slices) {
    for (int row = threadIdx.x; row < Rows; row += Threads) {
      row_offsets_[row] = row_offset(source, corner.y + row);
    }
    __syncthreads();
#pragma unroll 1
    for (int ahead = 1; ahead < Stages; ++ahead) request_slice();
  }

  /// The next slice's tile, which is valid until the next call. This is a barrier: it is what lets
  /// the previous tile be refilled.
  __device__ const T* next() {
    await_copies<Stages - 2>();
    request_slice();
    return tiles_ + stage_ * kTileValues;
  }

 private:
  static constexpr int kVectorsPerThread = divide_up(Rows, Threads / (Columns / kVector<T>));

  __device__ void request_slice() {
    if (next_z_ < end_z_) {
      loader_.template load<kVectorsPerThread>(tiles_ + stage_ * kTileValues, next_z_++, Rows,
                                               [&](int row) { return row_offsets_[row]; });
    } else {
      commit_copies();  // An empty group keeps the count that `next` waits on.
    }
    stage_ = stage_ + 1 == Stages ? 0 : stage_ + 1;
  }

  TileLoader<T, Threads> loader_;
  T* tiles_;
  std::int64_t* row_offsets_;
  int next_z_;
  int end_z_;
  int stage_ = 0;  // The one to fill next, which after `next` is the one being read.
};

}  // namespace volfilt::gpu
