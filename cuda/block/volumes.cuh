#pragma once

#include <cstdint>

#include "volfilt/boundary.h"
#include "volfilt/view.h"

// Views as kernels take them: typed, with 32-bit coordinates and 64-bit offsets. In a batch, a
// block sees only its own frame.
namespace volfilt::gpu {

/// The threads of a warp.
constexpr int kLanes = 32;

inline int3 to_int3(Index3 index) {
  return {static_cast<int>(index.x), static_cast<int>(index.y), static_cast<int>(index.z)};
}

template <class T>
struct Source {
  using Value = T;

  const T* data;
  int3 size;
  std::int64_t row_pitch;
  std::int64_t slice_pitch;
  Boundary boundary;
  std::int64_t frame_pitch;

  /// Whether kernels that take this kind of source are compiled for this architecture.
  static constexpr bool kCompiled = true;

  /// The source for a kernel that loads tiles of `tile` voxels.
  static Source of(const ConstView& input, Boundary boundary, int2 /*tile*/ = {}) {
    return {static_cast<const T*>(input.data),
            to_int3(input.box.size),
            input.row_pitch,
            input.slice_pitch,
            boundary,
            input.frame_pitch};
  }

  __device__ const T* at(int x, int y, int z) const {
    return data + blockIdx.y * frame_pitch + x + y * row_pitch + z * slice_pitch;
  }

  // Where a coordinate reads from. Negative where it reads zero.
  __device__ int column(int x) const { return source_index(x, size.x, boundary); }
  __device__ int row(int y) const { return source_index(y, size.y, boundary); }
  __device__ int slice(int z) const { return source_index(z, size.z, boundary); }
};

template <class T>
struct Target {
  T* data;
  int3 origin;  ///< Where the first voxel lies in the source.
  int3 size;
  std::int64_t row_pitch;
  std::int64_t slice_pitch;
  std::int64_t frame_pitch;

  __device__ bool contains(int3 voxel) const {
    return voxel.x < size.x && voxel.y < size.y && voxel.z < size.z;
  }
  __device__ T* at(int x, int y, int z) const {
    return data + blockIdx.y * frame_pitch + x + y * row_pitch + z * slice_pitch;
  }
};

template <class T>
Target<T> target_of(const View& output, const ConstView& input) {
  return {static_cast<T*>(output.data), to_int3(output.box.begin - input.box.begin),
          to_int3(output.box.size),     output.row_pitch,
          output.slice_pitch,           output.frame_pitch};
}

__device__ inline int clamped(int index, int size) {
  return max(min(index, size - 1), 0);
}

template <class Int>
constexpr Int divide_up(Int value, Int unit) {
  return (value + unit - 1) / unit;
}

template <class Int>
constexpr Int round_up(Int value, Int unit) {
  return divide_up(value, unit) * unit;
}

/// A target cut into one box for each block. The grid is linear, so no axis has a limit of 65535.
struct Tiling {
  int3 tile;
  int3 count;

  Tiling(int3 size, int3 tile_size)
      : tile(tile_size),
        count{divide_up(size.x, tile.x), divide_up(size.y, tile.y), divide_up(size.z, tile.z)} {}

  constexpr std::int64_t blocks() const { return std::int64_t{count.x} * count.y * count.z; }

  /// The first voxel of this block's box.
  __device__ int3 corner() const { return corner(static_cast<int>(blockIdx.x)); }

  __device__ int3 corner(int block) const {
    const int line = block / count.x;
    return {block % count.x * tile.x, line % count.y * tile.y, line / count.y * tile.z};
  }
};

/// Of the voxel with this number, where x is innermost.
__device__ inline int3 position_of(int index, int3 size) {
  return {index % size.x, index / size.x % size.y, index / size.x / size.y};
}

/// A thread's positions in a box, from its own after the `first`-th, without a division for each.
template <int Threads>
struct Stride {
  int3 at;
  int3 step;
  int3 size;

  __device__ explicit Stride(int3 box, int first = 0)
      : at(position_of(first + static_cast<int>(threadIdx.x), box)),
        step(position_of(Threads, box)),
        size(box) {}

  __device__ void advance() {
    at = {at.x + step.x, at.y + step.y, at.z + step.z};
    if (at.x >= size.x) at = {at.x - size.x, at.y + 1, at.z};
    if (at.y >= size.y) at = {at.x, at.y - size.y, at.z + 1};
  }
};

}  // namespace volfilt::gpu
