#pragma once

#include <array>
#include <cmath>
#include <limits>

// The per-voxel formulas of the local estimate of the noise.
namespace volfilt::detail {

/// Of a value and its residual: one term of the estimate's sums. A residual that is not finite
/// adds nothing, and nor does one of 0, so that a blank background does not dilute the estimate.
struct NoiseEvidence {
  enum class Part { Count, Residual, Signal };

  static constexpr int kOperands = 2;
  Part part = Part::Count;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const T size = std::abs(in[1]);
    const T measured = part == Part::Residual ? size : in[0];
    const T term = part == Part::Count ? 1 : measured;
    return ((size > 0) & (size <= std::numeric_limits<T>::max())) ? term : 0;
  }
};

/// Of the three sums, in the order of their parts: the noise's standard deviation.
struct NoiseLevel {
  static constexpr int kOperands = 3;
  bool rician = false;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    // A magnitude varies less than its two channels do, down to a share of 2 - pi / 2 where there
    // is no signal. This hyperbola follows that share, the xi of Koay and Basser, to within 5%.
    constexpr T kLeastShare = T(0.4292036732051034);
    constexpr T kPole = T(2.8);
    constexpr T kNearest = T(0.5) / (1 - kLeastShare);
    const T mean_over_spread = in[2] / in[1];
    const T beyond_pole = mean_over_spread * mean_over_spread - kPole;
    const T share = 1 - T(0.5) / (beyond_pole > kNearest ? beyond_pole : kNearest);
    const T level = in[1] / (in[0] * std::sqrt(rician ? share : 1));
    return in[0] > 0 ? level : 0;
  }
};

}  // namespace volfilt::detail
