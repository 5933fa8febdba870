#pragma once

#include <array>
#include <type_traits>
#include <vector>

#include "volfilt/detail/convert_voxel.h"
#include "volfilt/detail/statistics.h"
#include "volfilt/view.h"

// The links of a chain of pointwise work, for host and device. A back end loads a few voxels, takes
// them through all the terms, and stores them.
namespace volfilt::detail {

struct Term {
  /// With `v` the voxel, `a` and `b` the constants, and `w` the operand's voxel or else `a`.
  enum class Kind {
    Add,          ///< v + w
    Subtract,     ///< v - w
    Multiply,     ///< v * w
    Divide,       ///< v / w
    Standardise,  ///< (v - a) / b
    Stretch,      ///< (v - a) / (b - a)
    Clip,         ///< v, within a and b
    KeepInMask,   ///< v where w is not 0, and else a
    IsWithin,     ///< a <= v <= b
    IsAbove,      ///< v > a
    IsNonzero,    ///< v is neither 0 nor NaN
  };

  Kind kind = Kind::Add;
  std::array<double, 2> constants = {};
  const Reading* reading = nullptr;  ///< If set, its values are the constants.
  ConstView operand = {};            ///< If it has data, it covers the output. Of any type.

  /// Calls `use(formula, a)`, where `formula(v, w)` computes in `T`, a selection type. Only a real
  /// one can do arithmetic. In a batch, the frame's own reading comes `later` after `reading`.
  template <class T, class Use>
  constexpr void visit(Use&& use, std::int64_t later = 0) const {
    const auto [first, second] = reading != nullptr ? reading[later].values : constants;
    const T a = convert_voxel<T>(first).value;
    const T b = convert_voxel<T>(second).value;
    if constexpr (std::is_floating_point_v<T>) {
      if (kind == Kind::Add) return use([](T v, T w) { return v + w; }, a);
      if (kind == Kind::Subtract) return use([](T v, T w) { return v - w; }, a);
      if (kind == Kind::Multiply) return use([](T v, T w) { return v * w; }, a);
      if (kind == Kind::Divide) return use([](T v, T w) { return v / w; }, a);
      if (kind == Kind::Standardise || kind == Kind::Stretch) {
        // A mean far from 0 has digits that `T` lacks, and that matter beside a small spread.
        const auto rest = static_cast<T>(first - a);
        const T width = kind == Kind::Stretch ? static_cast<T>(second - first) : b;
        return use([a, rest, width](T v, T /*w*/) { return (v - a - rest) / width; }, a);
      }
    }
    if (kind == Kind::Clip)
      return use([a, b](T v, T /*w*/) { return v < a ? a : v > b ? b : v; }, a);
    if (kind == Kind::KeepInMask) return use([a](T v, T w) { return w != 0 ? v : a; }, a);
    if (kind == Kind::IsWithin)
      return use([a, b](T v, T /*w*/) -> T { return ((v >= a) & (v <= b)) ? 1 : 0; }, a);
    if (kind == Kind::IsAbove) return use([a](T v, T /*w*/) -> T { return v > a ? 1 : 0; }, a);
    // NOLINTNEXTLINE(misc-redundant-expression)
    use([](T v, T /*w*/) -> T { return ((v != 0) & (v == v)) ? 1 : 0; }, a);
  }
};

using Terms = std::vector<Term>;

/// As many as a GPU kernel's arguments hold.
inline constexpr std::size_t kMaxTerms = 16;

}  // namespace volfilt::detail
