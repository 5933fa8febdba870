#pragma once

#include <array>
#include <cmath>

namespace volfilt::detail {

/// The formula that pools the responses to some filters: of the result so far and the next two.
struct Pooling {
  static constexpr int kOperands = 3;

  bool of_magnitudes = false;  ///< Of the result so far too, so that it can start as a response.
  bool takes_largest = false;  ///< If not, it adds. Either way NaN spreads.
  bool drops_sign = false;     ///< Of the result.
  int count = kOperands;       ///< The others are left out.

  template <class T>
  class In;
};

/// It chooses by comparing numbers, since a compiler will not vectorise a loop with so many flags.
template <class T>
class Pooling::In {
 public:
  static constexpr int kOperands = Pooling::kOperands;

  constexpr explicit In(const Pooling& it)
      : negated_below_(it.of_magnitudes ? 0 : -kInfinity),
        result_negated_below_(it.drops_sign ? 0 : -kInfinity),
        nothing_(it.takes_largest ? -kInfinity : 0),
        count_(static_cast<T>(it.count)),
        takes_largest_(it.takes_largest) {}

  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const T result = pool(value(in, 0), pool(value(in, 1), value(in, 2)));
    return result < result_negated_below_ ? -result : result;
  }

 private:
  static constexpr T kInfinity = INFINITY;

  constexpr T value(const std::array<T, kOperands>& in, int i) const {
    const T own = in[i] < negated_below_ ? -in[i] : in[i];
    return count_ > static_cast<T>(i) ? own : nothing_;
  }

  constexpr T pool(T a, T b) const {
    const T larger = a > b ? a : b;
    const T sum = a + b;
    return takes_largest_ > 0 && a == a ? larger : sum;  // NOLINT(misc-redundant-expression)
  }

  T negated_below_;
  T result_negated_below_;
  T nothing_;
  T count_;
  T takes_largest_;
};

}  // namespace volfilt::detail
