#pragma once

#include <array>
#include <cmath>
#include <limits>
#include <type_traits>
#include <variant>

#include "volfilt/detail/length.h"
#include "volfilt/detail/noise_formulas.h"
#include "volfilt/detail/objectness.h"
#include "volfilt/detail/pooling.h"

// Per-voxel formulas, for host and device. Each makes one value from the same voxel of `kOperands`
// volumes. They select rather than branch, so that compilers vectorise them.
namespace volfilt::detail {

/// Which voxels a `MaskedBlur` averages.
struct Presence {
  bool has_mask = false;
  bool ignore_nan = false;

  template <class T>
  constexpr bool is_inside(T mask) const {
    return !has_mask | (mask > 0) | (mask < 0);
  }

  template <class T>
  constexpr bool is_present(T value, T mask) const {
    return is_inside(mask) & (!ignore_nan | (value == value));  // NOLINT(misc-redundant-expression)
  }
};

/// Of a value and its mask: the value, or 1 with `as_weight`, where it is present, and else 0.
struct KeepPresent {
  static constexpr int kOperands = 2;
  Presence presence;
  bool as_weight = false;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const T kept = as_weight ? 1 : in[0];
    return presence.is_present(in[0], in[1]) ? kept : 0;
  }
};

/// Of a value, its mask, the blurred values and the blurred weights: the weighted mean.
struct DivideByWeight {
  static constexpr int kOperands = 4;
  Presence presence;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const T mean = in[2] / in[3];
    const T absent = presence.is_inside(in[1]) ? std::numeric_limits<T>::quiet_NaN() : 0;
    return presence.is_present(in[0], in[1]) ? mean : absent;
  }
};

/// Of the three parts of a vector: its length.
struct Length {
  static constexpr int kOperands = 3;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    return length_of(in[0], in[1], in[2]);
  }
};

/// Of the real and the imaginary part of a number.
struct Modulus {
  static constexpr int kOperands = 2;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    return length_of(in[0], in[1], T{0});
  }
};

struct Sum {
  static constexpr int kOperands = 3;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    return in[0] + in[1] + in[2];
  }
};

/// Of a value and its blur.
struct Sharpen {
  static constexpr int kOperands = 2;
  double amount = 0;
  double threshold = 0;

  template <class T>
  struct In {
    static constexpr int kOperands = Sharpen::kOperands;

    explicit constexpr In(const Sharpen& formula)
        : amount(static_cast<T>(formula.amount)), limit(static_cast<T>(formula.threshold)) {}

    constexpr T operator()(const std::array<T, kOperands>& in) const {
      const T detail = in[0] - in[1];
      const T ignored = detail > limit ? limit : detail < -limit ? -limit : detail;
      return in[0] + amount * (detail - ignored);
    }

    T amount;
    T limit;
  };
};

/// Of a value and the blur of its estimate: their ratio, or 0 where ITK takes the blur for 0.
struct RatioToBlur {
  static constexpr int kOperands = 2;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    const T ratio = in[0] / in[1];
    return in[1] < T(1e-5) ? 0 : ratio;
  }
};

struct Product {
  static constexpr int kOperands = 2;

  template <class T>
  constexpr T operator()(const std::array<T, kOperands>& in) const {
    return in[0] * in[1];
  }
};

using Formula = std::variant<KeepPresent, DivideByWeight, Length, Sum, Sharpen, RatioToBlur,
                             Product, BestObjectness, NoiseEvidence, NoiseLevel, Pooling, Modulus>;

/// What computes a formula in `T`. One that has real constants narrows them once, in its `In<T>`,
/// because most GPUs are slow at any float64.
template <class T, class F, class = void>
struct FormulaIn {
  using Type = F;
};
template <class T, class F>
struct FormulaIn<T, F, std::void_t<typename F::template In<T>>> {
  using Type = typename F::template In<T>;
};

}  // namespace volfilt::detail
