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
        next_{target.origin.x + first.x, target.origin.y + first.y, target.origin.z + first.z},
        mask_(source.mask.at(next_.x, next_.y, next_.z)) {}

  __device__ void prepare() {
    const auto* mask = opaque(reinterpret_cast<const std::uint8_t*>(mask_));
    mask_ += source_.mask.slice_pitch;
    const int count = source_.presence.has_mask ? means_.rows_inside() : 0;
#pragma unroll
    for (int i = 0; i < Rows; ++i, mask += source_.mask.row_pitch)
      inside_[i] = i < count ? __ldg(mask) : 1;
  }

  __device__ void write(const Weighted (&sums)[Rows]) {
    float results[Rows];
#pragma unroll
    for (int i = 0; i < Rows; ++i) results[i] = quotient(sums[i].value, sums[i].weight);
    if (source_.presence.ignore_nan) {
      float own[Rows];
      load_own(own);
#pragma unroll
      for (int i = 0; i < Rows; ++i) results[i] = isnan(own[i]) ? own[i] : results[i];
    }
#pragma unroll
    for (int i = 0; i < Rows; ++i) results[i] = inside_[i] != 0 ? results[i] : 0;
    means_.write(results);
    ++next_.z;
  }

 private:
  /// Division by one step of Newton's, without its slow path, which every 0 would take. It rounds
  /// alike unless the weight is at the end of the range.
  __device__ static float quotient(float sum, float weight) {
    const float guess = __fdividef(1, weight);
    const float inverse = fmaf(fmaf(-weight, guess, 1), guess, guess);
    const float rough = sum * inverse;
    return isfinite(rough) ? fmaf(fmaf(-weight, rough, sum), inverse, rough) : rough;
  }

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
  const char* mask_;
  int inside_[Rows];
};

}  // namespace volfilt::gpu
