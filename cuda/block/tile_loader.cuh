#pragma once

#include "block/outside_cells.cuh"
#include "block/tensor_copy.cuh"
#include "block/thread_loader.cuh"

namespace volfilt::gpu {

/// Loads one tile at a time into shared memory, with its boundary rule applied. Every thread of the
/// block makes every call.
///
///     loader.request(y, z, rows);  // Once all have passed a barrier since reading the last tile.
///     loader.await();              // A barrier.
///
/// The tile starts at column `x` of the source and has room for `room.y` rows of `room.x` values.
/// Only its first `needed` columns are sure to be loaded.
template <class Input, int Threads>
class TileLoader;

template <class T, int Threads>
class TileLoader<Source<T>, Threads> {
 public:
  __device__ TileLoader(const Source<T>& source, T* tile, int2 room, int x, int needed)
      : source_(source), tile_(tile), loader_(source, x, room.x, needed, room.x) {}

  __device__ void request(int y, int z, int rows) {
    const std::int64_t row_bytes = source_.row_pitch * std::int64_t{sizeof(T)};
    loader_.template load<1>(tile_, z, rows, [&](int row) {
      const auto inside = static_cast<unsigned>(y + row);
      return inside < source_.size.y ? inside * row_bytes : row_offset(source_, y + row);
    });
  }

  __device__ void await() {
    await_own_copies();
    __syncthreads();
  }

 private:
  const Source<T>& source_;
  T* tile_;
  ThreadLoader<T, Threads> loader_;
};

template <class T, int Threads>
class TileLoader<MappedSource<T>, Threads> {
 public:
  __device__ TileLoader(const MappedSource<T>& source, T* tile, int2 room, int x, int needed)
      : source_(source), tile_(tile), room_(room), corner_{x}, size_{min(needed, room.x)} {}

  __device__ void request(int y, int z, int rows) {
    corner_.y = y;
    corner_.z = source_.slice(z);
    size_.y = rows;
    if (!copies_.is_starter()) return;
    copies_.start(0, source_.map, corner_, tile_, room_.x * room_.y * sizeof(T));
  }

  __device__ void await() {
    copies_.await(0, parity_);
    parity_ ^= 1;
    if ((corner_.x | corner_.y) < 0 || corner_.x + size_.x > source_.size.x ||
        corner_.y + size_.y > source_.size.y) {
      for_each_outside_cell<Threads>(
          source_, {corner_.x, corner_.y}, size_,
          [&](int column, int row, int x, int y) { tile_[row * room_.x + column] = voxel(x, y); });
      copies_.publish_writes();
    }
    __syncthreads();
  }

 private:
  /// A voxel of the current slice, from the tile if that holds it.
  __device__ T voxel(int x, int y) const {
    const auto column = static_cast<unsigned>(x - corner_.x);
    const auto row = static_cast<unsigned>(y - corner_.y);
    if (column < room_.x && row < room_.y) return tile_[row * room_.x + column];
    return *source_.at(x, y, corner_.z);
  }

  const MappedSource<T>& source_;
  TensorCopies<1> copies_;
  T* tile_;
  int2 room_;
  int3 corner_;
  int2 size_;
  int parity_ = 0;
};

}  // namespace volfilt::gpu
