#pragma once

#include "block/volumes.cuh"

namespace volfilt::gpu {

/// The slices along z that one block makes. The last may reach past the volume.
struct March {
  int first;
  int length;
};

/// The z axis cut into marches, in waves of as many as run at once.
class Marches {
 public:
  static Marches even(int length) { return {length, length, 1}; }

  /// Each wave takes half of what is left. Blocks start in order, so the short marches at the end
  /// fill the gaps, and the multiprocessors finish together.
  static Marches tapered(int slices, int per_wave) {
    return {divide_up(slices, 2 * per_wave), kShortest, per_wave};
  }

  int longest() const { return longest_; }

  /// How many it takes to cover `slices`.
  int count(int slices) const {
    int marches = 0;
    int length = longest_;
    for (; length > shortest_ && slices > per_wave_ * length; length = halved(length)) {
      marches += per_wave_;
      slices -= per_wave_ * length;
    }
    return marches + divide_up(slices, length);
  }

  __host__ __device__ March operator[](int index) const {
    int first = 0;
    int length = longest_;
    for (; length > shortest_ && index >= per_wave_; length = halved(length)) {
      first += per_wave_ * length;
      index -= per_wave_;
    }
    return {first + index * length, length};
  }

 private:
  static constexpr int kShortest = 2;

  Marches(int longest, int shortest, int per_wave)
      : longest_(longest), shortest_(shortest), per_wave_(per_wave) {}

  static constexpr int halved(int length) { return divide_up(length, 2); }

  int longest_;
  int shortest_;
  int per_wave_;
};

}  // namespace volfilt::gpu
