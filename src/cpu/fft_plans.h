#pragma once

#include <cstdint>
#include <memory>

#include "cpu/row_buffer.h"

namespace volfilt::cpu {

/// Transforms in place along one axis, through FFTW, and not scaled. Any number of threads may run
/// one plan at once, on memory that starts on a cache line. Complex values are pairs of `T`.
template <class T>
class FftPlan {
 public:
  /// The complex values side by side that a plan of columns takes: one cache line.
  static constexpr std::int64_t kColumns = kVoxelsPerLine<T> / 2;

  /// Between `length` reals and `length / 2 + 1` complex values. Planning leaves `like` alone.
  static FftPlan of_row(std::int64_t length, T* like);

  /// For columns of `length` complex values, which lie `pitch` reals apart.
  static FftPlan of_columns(std::int64_t length, std::int64_t pitch, T* like);

  void forward(T* values) const;
  void inverse(T* values) const;

 private:
  struct Destroy {
    void operator()(void* plan) const;
  };

  template <class Make>
  FftPlan(bool real, const Make& make);

  bool real_;
  std::unique_ptr<void, Destroy> forward_;
  std::unique_ptr<void, Destroy> inverse_;
};

}  // namespace volfilt::cpu
