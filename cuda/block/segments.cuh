#pragma once

#include "block/volumes.cuh"

// How a block reads a share of a volume for a reduction. Rows are cut into segments, which are
// numbered with x innermost, and each warp takes a run of them. So which thread meets a voxel, and
// when, depends on the volume's size and not on its pitches.
namespace volfilt::gpu {

template <class T>
struct Segments {
  static constexpr int kVoxelsPerThread = 8;
  static constexpr int kWidth = kLanes * kVoxelsPerThread;

  Source<T> source;
  Source<std::uint8_t> mask;  ///< With no data, it holds every voxel.

  static Segments of(const ConstView& volume, const ConstView& mask = {}) {
    return {Source<T>::of(volume, Boundary::Zero), Source<std::uint8_t>::of(mask, Boundary::Zero)};
  }

  constexpr int per_row() const { return divide_up(source.size.x, kWidth); }
  constexpr std::int64_t count() const {
    return std::int64_t{per_row()} * source.size.y * source.size.z;
  }

  /// The block calls `visit(value)` for each voxel in the mask, in `length` segments from `first`.
  template <class Visitor>
  __device__ void for_each(std::int64_t first, std::int64_t length, Visitor visit) const {
    const std::int64_t each = divide_up<std::int64_t>(length, blockDim.x / kLanes);
    const std::int64_t skipped = threadIdx.x / kLanes * each;
    const std::int64_t row = (first + skipped) / per_row();
    int x = static_cast<int>(first + skipped - row * per_row()) * kWidth;
    int z = static_cast<int>(row / source.size.y);
    int y = static_cast<int>(row - std::int64_t{z} * source.size.y);
    for (int left = static_cast<int>(min(each, length - skipped)); left > 0; --left) {
      visit_segment(x + static_cast<int>(threadIdx.x) % kLanes, y, z, visit);
      if ((x += kWidth) < source.size.x) continue;
      x = 0;
      if (++y < source.size.y) continue;
      y = 0;
      ++z;
    }
  }

  /// The same for this block's equal share of the whole volume.
  template <class Visitor>
  __device__ void for_each(Visitor visit) const {
    const std::int64_t each = divide_up<std::int64_t>(count(), gridDim.x);
    const std::int64_t first = min(blockIdx.x * each, count());
    for_each(first, min(each, count() - first), visit);
  }

 private:
  template <class Visitor>
  __device__ void visit_segment(int x, int y, int z, Visitor& visit) const {
    // All loads come first, so that they are in flight together.
    T values[kVoxelsPerThread] = {};
    bool present[kVoxelsPerThread];
    const T* const from = source.at(x, y, z);
#pragma unroll
    for (int i = 0; i < kVoxelsPerThread; ++i) {
      present[i] = x + i * kLanes < source.size.x;
      if (present[i]) values[i] = from[i * kLanes];
    }
    if (mask.data != nullptr) {
      const std::uint8_t* const inside = mask.at(x, y, z);
#pragma unroll
      for (int i = 0; i < kVoxelsPerThread; ++i) present[i] = present[i] && inside[i * kLanes] != 0;
    }
#pragma unroll
    for (int i = 0; i < kVoxelsPerThread; ++i) {
      if (present[i]) visit(values[i]);
    }
  }
};

/// The real type that holds the values of `T` best.
template <class T>
using RealOf = std::conditional_t<sizeof(T) <= 2 || std::is_same_v<T, float>, float, double>;

/// For CUB's reductions of what has an `include`.
struct Include {
  template <class T>
  __device__ T operator()(T total, const T& other) const {
    total.include(other);
    return total;
  }
};

}  // namespace volfilt::gpu
