#pragma once

#include "block/memory.cuh"

namespace volfilt::gpu {

/// Stores a thread's outputs, one vector in each of `Rows` rows, for slice after slice. What lies
/// outside the target is dropped.
template <class T, int Rows>
class PatchWriter {
 public:
  __device__ PatchWriter(const Target<T>& target, int3 first)
      : target_(target),
        next_(target.at(first.x, first.y, first.z)),
        inside_{target.size.x - first.x, target.size.y - first.y},
        as_vectors_(inside_.x >= kVector<T> && inside_.y >= Rows &&
                    rows_are_aligned(next_, target.row_pitch, target.slice_pitch)) {}

  __device__ void write_slice(const T (&values)[Rows][kVector<T>]) {
    T* row = next_;
    next_ += target_.slice_pitch;
    if (as_vectors_) {
#pragma unroll
      for (int y = 0; y < Rows; ++y, row += target_.row_pitch) stream_vector_out(values[y], row);
      return;
    }
#pragma unroll
    for (int y = 0; y < Rows; ++y, row += target_.row_pitch) {
#pragma unroll
      for (int x = 0; x < kVector<T>; ++x) {
        if (x < inside_.x && y < inside_.y) row[x] = values[y][x];
      }
    }
  }

 private:
  const Target<T>& target_;
  T* next_;
  int2 inside_;
  bool as_vectors_;
};

}  // namespace volfilt::gpu
