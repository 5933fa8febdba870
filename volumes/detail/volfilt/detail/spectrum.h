#pragma once

#include <array>
#include <cmath>

#include "volfilt/detail/half.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Multiplies the spectrum of the whole volume, as one period, by Simoncelli's band and by a Riesz
/// transform, on the IBSI's frequencies. It is its own primitive, of a real type.
struct Spectral {
  static constexpr std::int64_t kMaxOrder = 8;

  double top = 0;  ///< The band's highest frequency, in radians per voxel. With 0 there is no band.
  Index3 riesz = {};
  std::array<bool, 3> along = {true, true, true};  ///< The axes whose frequencies count.

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

/// The factors of a `Spectral` for a transform of real values, for host and device. They carry the
/// scale of the inverse transform.
template <class T>
class SpectralFactors {
 public:
  SpectralFactors(const Spectral& op, Index3 size) : top_(static_cast<T>(op.top)) {
    double scale = 1;
    for (int axis = 0; axis < 3; ++axis) {
      sizes_[axis] = static_cast<int>(size[axis]);
      steps_[axis] =
          op.along[axis] && size[axis] > 1 ? static_cast<T>(M_PI / (sizes_[axis] - 1)) : 0;
      orders_[axis] = static_cast<int>(op.riesz[axis]);
      for (int i = 1; i <= orders_[axis]; ++i)
        scale *= std::sqrt(static_cast<double>(++order_) / i);
    }
    scale_ = static_cast<T>(scale / 2 / static_cast<double>(size.product()));
  }

  /// The IBSI's frequencies are not symmetric, and it keeps the real part of the result. So a
  /// factor is the mean of its own and of the conjugate of that at the opposite index.
  VOLFILT_ANYWHERE void apply(T& re, T& im, std::array<int, 3> index) const {
    const T own = real_factor(index);
    for (int axis = 0; axis < 3; ++axis)
      index[axis] = index[axis] > 0 ? sizes_[axis] - index[axis] : 0;
    const T opposite = real_factor(index);

    // And (-i) to the power of the order.
    const bool turns = order_ % 2 != 0;
    const T factor =
        (turns ? own - opposite : own + opposite) * (order_ % 4 < 2 ? scale_ : -scale_);
    const T new_re = factor * (turns ? im : re);
    im = factor * (turns ? -re : im);
    re = new_re;
  }

 private:
  /// The n frequencies of an axis run evenly from -π to π, with the constant term at n / 2.
  VOLFILT_ANYWHERE T real_factor(const std::array<int, 3>& index) const {
    std::array<T, 3> frequency{};
    T squared = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int size = sizes_[axis];
      const int place = index[axis] + size / 2;
      frequency[axis] =
          static_cast<T>(2 * (place < size ? place : place - size) - (size - 1)) * steps_[axis];
      squared += frequency[axis] * frequency[axis];
    }
    const T length = std::sqrt(squared);
    if (length == 0 || (top_ > 0 && (4 * length < top_ || length > top_))) return 0;
    T factor = top_ > 0 ? std::cos(T{M_PI_2} * std::log2(2 * length / top_)) : 1;
    for (int axis = 0; axis < 3; ++axis) {
      for (int i = 0; i < orders_[axis]; ++i) factor *= frequency[axis] / length;
    }
    return factor;
  }

  T top_;
  T scale_;
  std::array<int, 3> sizes_{};
  std::array<T, 3> steps_{};
  std::array<int, 3> orders_{};
  int order_ = 0;
};

}  // namespace volfilt::detail
