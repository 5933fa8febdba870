#pragma once

#include "block/narrow_stream.cuh"

namespace volfilt::gpu {

/// Stores a thread's outputs, which are `Rows` voxels of a column from `first` on, for slice after
/// slice. What lies outside the target is dropped. `prepare()` comes a while before each `write`.
template <class Input, int Rows>
class ColumnWriter {
  using T = typename Input::Value;

 public:
  using Output = Target<T>;

  __device__ ColumnWriter(const Input& /*source*/, const Output& target, int3 first)
      : target_(target),
        next_(target.at(first.x, first.y, first.z)),
        inside_(first.x < target.size.x ? target.size.y - first.y : 0) {}

  __device__ void prepare() {}

  __device__ void write(const T (&values)[Rows]) {
    stream_column_out(values, inside_, next_, target_.row_pitch);
    next_ += target_.slice_pitch;
  }

 private:
  const Output& target_;
  T* next_;
  int inside_;
};

template <int Rows>
class ColumnWriter<NarrowSource, Rows> {
 public:
  using Output = NarrowTarget;

  __device__ ColumnWriter(const NarrowSource& /*source*/, const Output& target, int3 first)
      : target_(target),
        next_(target.voxel(first.x, first.y, first.z)),
        inside_(first.x < target.size.x ? target.size.y - first.y : 0) {}

  __device__ int rows_inside() const { return inside_; }

  __device__ void prepare() {}

  __device__ void write(const float (&values)[Rows]) {
    target_.store(values, inside_, next_);
    next_ += target_.slice_pitch;
  }

 private:
  const Output& target_;
  char* next_;
  int inside_;
};

/// Stores the weighted mean where the voxel is present.
template <int Rows>
class ColumnWriter<MaskedSource, Rows> {
 public:
  using Output = NarrowTarget;

  __device__ ColumnWriter(const MaskedSource& source, const Output& target, int3 first)
      : source_(source),
        means_(source, target, first),
        next_{target.origin.x + first.x, target.origin.y + first.y, target.origin.z + first.z} {}

  __device__ void prepare() {
    const char* mask = source_.mask.at(next_.x, next_.y, next_.z);
#pragma unroll
    for (int i = 0; i < Rows; ++i, mask += source_.mask.row_pitch)
      inside_[i] = source_.presence.has_mask && i < means_.rows_inside() ? __ldg(mask) : 1;
  }

  __device__ void write(const Weighted (&sums)[Rows]) {
    float own[Rows] = {};
    if (source_.presence.ignore_nan) load_own(own);
    float results[Rows];
#pragma unroll
    for (int i = 0; i < Rows; ++i) {
      // A division by 0 takes a slow path.
      const float mean =
          sums[i].value / (inside_[i] != 0 && sums[i].weight != 0 ? sums[i].weight : 1);
      results[i] = inside_[i] == 0 ? 0 : isnan(own[i]) ? own[i] : mean;
    }
    means_.write(results);
    ++next_.z;
  }

 private:
  __device__ void load_own(float (&values)[Rows]) const {
    unsigned words[Rows];
    visit_width<unsigned>(source_.width, [&](auto zero) {
      const char* voxel = source_.voxel(next_.x, next_.y, next_.z);
#pragma unroll
      for (int i = 0; i < Rows; ++i, voxel += source_.row_pitch)
        words[i] =
            i < means_.rows_inside() ? __ldg(reinterpret_cast<const decltype(zero)*>(voxel)) : 0;
    });
    source_.type.widen(words, values);
  }

  const MaskedSource& source_;
  ColumnWriter<NarrowSource, Rows> means_;
  int3 next_;
  int inside_[Rows];
};

}  // namespace volfilt::gpu
