#pragma once

#include <cstdint>
#include <memory>

#include "cpu/row_buffer.h"

namespace volfilt::cpu {

/// Transforms along one axis through FFTW, not scaled. Any number of threads may run one plan at
/// once, on memory that starts on a cache line. Complex values are pairs of `T`.
///
/// They are out of place, for which FFTW's untimed plans are two to three times quicker.
template <class T>
class FftPlan {
 public:
  /// The complex values side by side that a plan of columns takes: one cache line.
  static constexpr std::int64_t kColumns = kVoxelsPerLine<T> / 2;

  /// Between `length` reals and `length / 2 + 1` complex values. Planning leaves `like` alone.
  static FftPlan of_row(std::int64_t length, T* like);

  /// Between columns of `length` complex values that lie `pitch` reals apart, and their spectra,
  /// which are packed one after the other.
  static FftPlan of_columns(std::int64_t length, std::int64_t pitch, T* like);

  /// Both may destroy their input.
  void forward(T* signal, T* spectrum) const;
  void inverse(T* spectrum, T* signal) const;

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
