#pragma once

#include <cmath>
#include <limits>

#include "volfilt/detail/statistics.h"

// The moments of the few hundred values that one thread of a GPU meets.
namespace volfilt::detail {

template <class Real>
class RunningMoments;

template <>
class RunningMoments<double> {
 public:
  constexpr void add(double value) {
    moments_.has_infinity |= std::isinf(value);
    if (!std::isfinite(value)) return;
    moments_.least = std::fmin(moments_.least, value);
    moments_.greatest = std::fmax(moments_.greatest, value);
    if (moments_.count++ == 0) pivot_ = value;
    const double distance = value - pivot_;
    sum_ += distance;
    squares_ = std::fma(distance, distance, squares_);
  }

  constexpr Moments result() const {
    Moments moments = moments_;
    moments.set_sums(pivot_, sum_, squares_);
    return moments;
  }

 private:
  Moments moments_;
  double pivot_ = 0;
  double sum_ = 0;
  double squares_ = 0;
};

/// Most GPUs are slow at float64, so each sum is a pair of floats, which has nearly its digits. The
/// sums are in a unit that follows the largest value, because a pair has not its range.
template <>
class RunningMoments<float> {
 public:
  constexpr void add(float value) {
    if (!(std::abs(value) <= largest_)) {
      has_infinity_ |= std::isinf(value);
      if (!std::isfinite(value)) return;
      make_room_for(value);
    }
    ++count_;
    least_ = std::fmin(least_, value);
    greatest_ = std::fmax(greatest_, value);

    const Pair distance = exact_sum(value * per_unit_, -pivot_);
    const Pair sum = exact_sum(sum_.high, distance.high);
    sum_ = {sum.high, sum_.low + (sum.low + distance.low)};

    const float squares = std::fma(distance.high, distance.high, squares_.high);
    const float taken = squares - squares_.high;
    const float lost =
        (squares_.high - (squares - taken)) + std::fma(distance.high, distance.high, -taken);
    squares_ = {squares, squares_.low + std::fma(2 * distance.high, distance.low, lost)};
  }

  constexpr Moments result() const {
    Moments moments{count_, 0, 0, least_, greatest_, has_infinity_};
    const double unit = 1 / per_unit_;
    moments.set_sums(pivot_ * unit, sum_.value() * unit, squares_.value() * unit * unit);
    return moments;
  }

 private:
  struct Pair {
    float high = 0;
    float low = 0;

    constexpr double value() const { return static_cast<double>(high) + low; }
    constexpr Pair times(float factor) const { return {high * factor, low * factor}; }
  };

  /// Knuth's: the rounded sum, and what the rounding lost.
  static constexpr Pair exact_sum(float a, float b) {
    const float sum = a + b;
    const float taken = sum - a;
    return {sum, (a - (sum - taken)) + (b - taken)};
  }

  /// For the first value, and for one that is too large for the unit. There are four units, each a
  /// power of two, in which the largest value is at most 2^32.
  constexpr void make_room_for(float value) {
    constexpr float kStep = 0x1p-64F;
    while (!(std::abs(value) * per_unit_ <= 0x1p32F)) {
      per_unit_ *= kStep;
      pivot_ *= kStep;
      sum_ = sum_.times(kStep);
      squares_ = squares_.times(kStep).times(kStep);
    }
    largest_ = std::fmin(0x1p32F / per_unit_, std::numeric_limits<float>::max());
    if (count_ == 0) pivot_ = value * per_unit_;
  }

  float largest_ = -1;  ///< The largest magnitude that the unit serves.
  float per_unit_ = 0x1p96F;
  float pivot_ = 0;
  Pair sum_;
  Pair squares_;
  int count_ = 0;
  float least_ = std::numeric_limits<float>::infinity();
  float greatest_ = -std::numeric_limits<float>::infinity();
  bool has_infinity_ = false;
};

}  // namespace volfilt::detail
