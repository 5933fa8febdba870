#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "volfilt/voxel_type.h"

// How a value between voxels comes from those round it, for host and device. Each interpolant reads
// `kTaps` voxels along each axis, and has three parts:
//
//   weights(fraction, on_voxel)      what one axis contributes
//   in_plane(x, y, load)             what one slice does, a `Plane`, from `load(column, row)`
//   across(planes, x, y, z)          the value
//
// So a kernel that marches along z can keep its planes.
namespace volfilt::detail {

/// Fused on a GPU, in this order, whatever code surrounds it.
template <class T>
constexpr T multiply_add(T a, T b, T c) {
#ifdef __CUDA_ARCH__
  return fma(a, b, c);
#else
  return a * b + c;
#endif
}

/// One that works along each axis in turn, with `Line::along(weights, values)`.
template <class Line>
struct AxisByAxis : Line {
  using Value = typename Line::Value;
  using Weights = typename Line::Weights;
  using Plane = Value;
  using Values = std::array<Value, Line::kTaps>;

  template <class Load>
  static constexpr Plane in_plane(const Weights& x, const Weights& y, const Load& load) {
    Values rows{};
    for (int j = 0; j < Line::kTaps; ++j) {
      Values row{};
      for (int i = 0; i < Line::kTaps; ++i) row[i] = load(i, j);
      rows[j] = Line::along(x, row);
    }
    return Line::along(y, rows);
  }

  static constexpr Value across(const Values& planes, const Weights& /*x*/, const Weights& /*y*/,
                                const Weights& z) {
    return Line::along(z, planes);
  }
};

template <class T>
struct NearestLine {
  using Value = T;
  struct Weights {};
  static constexpr int kTaps = 1;

  template <class Real>
  static constexpr Weights weights(Real /*fraction*/, bool /*on_voxel*/) {
    return {};
  }
  static constexpr T along(Weights /*none*/, const std::array<T, 1>& values) { return values[0]; }
};

template <class T>
struct LinearLine {
  using Value = T;
  using Weights = T;  ///< Of the second voxel.
  static constexpr int kTaps = 2;

  template <class Real>
  static constexpr T weights(Real fraction, bool /*on_voxel*/) {
    return static_cast<T>(fraction);
  }

  /// A constant stays exact, and a NaN of weight 0 stays out.
  static constexpr T along(T share, const std::array<T, 2>& values) {
    const T mixed = multiply_add(share, values[1], (1 - share) * values[0]);
    return share == 0 || values[0] == values[1] ? values[0] : mixed;
  }
};

template <class T, int Taps>
struct WeightedLine {
  using Value = T;
  static constexpr int kTaps = Taps;

  struct Weights {
    std::array<T, Taps> each;
    bool on_voxel;  ///< Then the others are passed over, as they may be NaN.
  };

  static constexpr T along(const Weights& weights, const std::array<T, Taps>& values) {
    T sum = weights.each[0] * values[0];
    for (int i = 1; i < Taps; ++i) sum = multiply_add(weights.each[i], values[i], sum);
    return weights.on_voxel ? values[Taps / 2 - 1] : sum;
  }
};

inline constexpr double kSplinePole = -0.2679491924311227;  // √3 - 2

/// The cubic B-spline. It reads the coefficients that a `SplinePrefilter` makes.
template <class T>
struct CubicLine : WeightedLine<T, 4> {
  template <class Real>
  static constexpr typename CubicLine::Weights weights(Real fraction, bool on_voxel) {
    const auto outer = [](T t) { return t * t * t * T{1. / 6}; };
    const auto inner = [](T t) {
      return multiply_add(t * t, multiply_add(t, T{0.5}, T{-1}), T{2. / 3});
    };
    const auto past = static_cast<T>(fraction);
    const T before = 1 - past;
    return {{outer(before), inner(past), inner(before), outer(past)}, on_voxel};
  }

  /// For an image that is constant beyond its faces, where some taps lie. Its coefficients are not:
  /// each step outwards changes them by `kSplinePole` times as much as the step before.
  static constexpr void fold(typename CubicLine::Weights& weights, int before, int after) {
    const auto fold_in = [&w = weights.each](int tap, int inwards) {
      w[tap + inwards] = multiply_add(w[tap], T{1 + kSplinePole}, w[tap + inwards]);
      w[tap + 2 * inwards] = multiply_add(w[tap], T{-kSplinePole}, w[tap + 2 * inwards]);
      w[tap] = 0;
    };
    if (before > 0) fold_in(0, 1);
    if (before > 1) fold_in(1, 1);
    if (after > 0) fold_in(3, -1);
    if (after > 1) fold_in(2, -1);
  }
};

/// As in ITK, the weights are not scaled to a sum of 1.
template <class T>
struct LanczosLine : WeightedLine<T, 6> {
  template <class Real>
  static constexpr typename LanczosLine::Weights weights(Real fraction, bool on_voxel) {
    const auto past = static_cast<T>(fraction);
    const T nearest = past < 1 - past ? past : 1 - past;
    const T peak = sinc(nearest);
    typename LanczosLine::Weights result{{}, on_voxel || past == 0};
    for (int i = 0; i < 6; ++i) {
      // At whole steps from the nearest voxel, the sine only changes its sign.
      const T distance = i < 3 ? past + static_cast<T>(2 - i) : static_cast<T>(i - 2) - past;
      const T lobe = distance == nearest ? peak : peak * nearest / distance;
      result.each[i] = (i == 1 || i == 4 ? -lobe : lobe) * sinc(distance * T{1. / 3});
    }
    return result;
  }

 private:
  /// sin(πx) / πx for x from 0 to 1, by its series.
  static constexpr T sinc(T x) {
    constexpr int kTerms = sizeof(T) == 4 ? 9 : 14;
    constexpr double kPiSquared = M_PI * M_PI;
    T sum = 1;
    for (int n = kTerms; n > 0; --n)
      sum = multiply_add(x * x * static_cast<T>(-kPiSquared / (2 * n * (2 * n + 1))), sum, T{1});
    return sum;
  }
};

template <class T>
using Nearest = AxisByAxis<NearestLine<T>>;
template <class T>
using Linear = AxisByAxis<LinearLine<T>>;
template <class T>
using Cubic = AxisByAxis<CubicLine<T>>;
template <class T>
using Lanczos = AxisByAxis<LanczosLine<T>>;

/// The label with the largest linear weight, and the smaller on a tie. It works on the bits of any
/// type, and weighs in integers, so that both back ends choose alike.
template <class Bits>
class LabelVote {
 public:
  using Value = Bits;
  using Weights = std::uint32_t;  ///< Of the second voxel, out of `kWhole`.
  using Plane = std::array<Bits, 4>;
  static constexpr int kTaps = 2;

  explicit LabelVote(VoxelType type)
      : sign_(visit_type(
            type, [](auto zero) { return std::is_signed_v<decltype(zero)> ? kTop : Bits{0}; })),
        is_real_(!is_integer(type)) {}

  static constexpr Weights weights(double fraction, bool /*on_voxel*/) {
    return static_cast<Weights>(fraction * kWhole);
  }

  template <class Load>
  static constexpr Plane in_plane(Weights /*x*/, Weights /*y*/, const Load& load) {
    return {load(0, 0), load(1, 0), load(0, 1), load(1, 1)};
  }

  constexpr Bits across(const std::array<Plane, 2>& planes, Weights x, Weights y, Weights z) const {
    Bits differences = 0;
    for (int i = 1; i < 8; ++i) differences |= planes[i / 4][i % 4] ^ planes[0][0];
    return differences == 0 ? planes[0][0] : vote(planes, x, y, z);
  }

 private:
  static constexpr Weights kWhole = 1U << 30;
  static constexpr Weights kRounding = 32;  ///< Totals this close are a tie.
  static constexpr Bits kTop = Bits{1} << (8 * sizeof(Bits) - 1);

  /// Unsigned, in the order of the values.
  constexpr Bits rank(Bits label) const {
    return static_cast<Bits>(is_real_ && (label & kTop) != 0 ? ~label : label ^ sign_);
  }

  static constexpr Weights part(Weights whole, Weights share, bool is_second) {
    const auto second = static_cast<Weights>(std::uint64_t{whole} * share / kWhole);
    return is_second ? second : whole - second;
  }

  constexpr Bits vote(const std::array<Plane, 2>& planes, Weights x, Weights y, Weights z) const {
    std::array<Bits, 8> labels{};
    std::array<Weights, 8> uncounted{};
    for (int i = 0; i < 8; ++i) {
      const Bits label = planes[i / 4][i % 4];
      labels[i] = is_real_ && label == kTop ? 0 : label;  // -0 is 0.
      uncounted[i] = part(part(part(kWhole, z, i / 4 != 0), y, i / 2 % 2 != 0), x, i % 2 != 0);
    }
    Bits winner = labels[0];
    Weights most = 0;
#ifdef __CUDA_ARCH__
#pragma unroll
#endif
    for (int i = 0; i < 8; ++i) {
      if (uncounted[i] == 0) continue;
      Weights total = 0;
      for (int j = i; j < 8; ++j) {
        total += labels[j] == labels[i] ? uncounted[j] : 0;
        uncounted[j] = labels[j] == labels[i] ? 0 : uncounted[j];
      }
      if (total > most + kRounding ||
          (total + kRounding >= most && rank(labels[i]) < rank(winner))) {
        winner = labels[i];
        most = total;
      }
    }
    return winner;
  }

  Bits sign_;
  bool is_real_;
};

}  // namespace volfilt::detail
