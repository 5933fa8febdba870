#pragma once

#include <array>
#include <limits>
#include <variant>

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

using Formula = std::variant<KeepPresent, DivideByWeight>;

}  // namespace volfilt::detail
