#pragma once

#include <array>

#include "volfilt/operations/linear.h"

// Deriche's Gaussian as two complex one-pole recurrences, for host and device. ITK's fourth-order
// form of the same filter is unusable in float32 above a sigma of about 16.
//
// Its response is h(n) = Re sum of gain * pole^(|n| - 1), and h(0) = centre. With `forward` the
// state that has taken in the samples before n, and `backward` the one that has those after it:
//
//     out[n] = centre * in[n] + output(gain, forward) + output(backward_gain, backward)
//
// A state that also held in[n] would drown the other samples where sigma is small.
namespace volfilt::detail {

template <class T>
struct Complex {
  T re;
  T im;
};

template <class T>
struct Recursion {
  static constexpr int kPoles = 2;
  using State = std::array<Complex<T>, kPoles>;

  State pole;
  State gain;
  State backward_gain;  ///< `gain`, or its negative for a first derivative, which is odd.
  State steady;         ///< The state after endless samples of 1.
  T centre;

  /// The state after endless samples of `value`, which is what a clamped face gives.
  constexpr State start(T value) const {
    State state{};
    for (int i = 0; i < kPoles; ++i) state[i] = {steady[i].re * value, steady[i].im * value};
    return state;
  }

  constexpr void take(State& state, T value) const {
    for (int i = 0; i < kPoles; ++i) {
      const Complex<T> last = state[i];
      state[i] = {pole[i].re * last.re + (value - pole[i].im * last.im),
                  pole[i].re * last.im + pole[i].im * last.re};
    }
  }

  /// `sum` plus the state's share of the output.
  static constexpr T output(const State& gain, const State& state, T sum) {
    for (int i = 0; i < kPoles; ++i)
      sum = gain[i].re * state[i].re + (sum - gain[i].im * state[i].im);
    return sum;
  }
};

/// For float and double. The response is scaled with the poles as rounded.
template <class T>
Recursion<T> gaussian_recursion(const RecursiveGaussian& op);

}  // namespace volfilt::detail
