#pragma once

#include <vector>

#include "ndimage/casts.h"
#include "ndimage/unroll.h"
#include "volfilt/detail/traits.h"

namespace volfilt::ndimage {

/// Combines the voxels at any offsets, between any two types. Where the result is an integer it
/// computes in float64 and in the order of the taps, so that it can give SciPy's last bit: one less
/// would truncate a flat 100 to 99.
struct TapFilter {
  enum class Kind {
    Sum,       ///< Of each voxel times its weight.
    EvenSum,   ///< After the first, each tap adds the voxel opposite to it about the first.
    OddSum,    ///< The same, but it subtracts that.
    Least,     ///< Of each voxel plus its weight. After the first, that wraps round as the
    Greatest,  ///< input's type does.
  };

  struct Tap {
    Index3 offset;
    double weight;
  };

  Kind kind;
  std::vector<Tap> taps;
  double divisor;  ///< Of a sum.
  Boundary boundary;
  double fill;  ///< In place of the zero rule's 0.
  VoxelType result;

  constexpr bool is_paired() const { return kind == Kind::EvenSum || kind == Kind::OddSum; }
  constexpr bool selects() const { return kind >= Kind::Least; }
  bool is_flat() const;

  /// Of the offsets that it reads.
  Box bounds() const;
  VoxelType arithmetic(VoxelType input) const;

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// A tap on a tile of voxels that have been converted.
template <class Real>
struct TileTap {
  int offset;
  Real weight;
};

/// `size` is that of the tile with its apron.
template <class Real>
std::vector<TileTap<Real>> taps_on_tile(const TapFilter& op, Index3 size) {
  std::vector<TileTap<Real>> taps;
  taps.reserve(op.taps.size());
  for (const auto& [offset, weight] : op.taps) {
    taps.push_back({static_cast<int>(offset.x + size.x * (offset.y + size.y * offset.z)),
                    static_cast<Real>(weight)});
  }
  return taps;
}

/// The formula, for host and device. It makes `Count` values, each from `cell(i, offset)`.
template <class Real>
struct TapFormula {
  using Kind = TapFilter::Kind;

  TapFormula(const TapFilter& op, VoxelType input, const TileTap<Real>* its_taps)
      : kind(op.kind),
        is_flat(op.is_flat()),
        count(static_cast<int>(op.taps.size())),
        taps(its_taps),
        divisor(static_cast<Real>(op.divisor)),
        range(Range::of(input)) {}

  /// A `Value` is a `Real`, or a vector of them.
  template <class Value, int Count, class Cell>
  constexpr void operator()(Value (&values)[Count], const Cell& cell) const {
    const auto each_tap = [&](int first, int end, auto step) {
      for (int n = first; n < end; ++n) {
        const TileTap<Real> tap = taps[n];
        VOLFILT_UNROLL
        for (int i = 0; i < Count; ++i) values[i] = step(values[i], cell(i, tap.offset), tap, i);
      }
    };
    const auto pick = [&](auto better) {
      each_tap(0, 1, [](Value, Value v, auto tap, int) { return v + tap.weight; });
      if (is_flat)
        return each_tap(1, count, [&](Value a, Value v, auto, int) { return better(a, v); });
      each_tap(1, count, [&](Value a, Value v, auto tap, int) {
        if constexpr (std::is_same_v<Real, double>) return better(a, range.wrapped(v + tap.weight));
        return better(a, v + tap.weight);
      });
    };
    if (kind == Kind::Least) return pick([](Value a, Value b) { return b < a ? b : a; });
    if (kind == Kind::Greatest) return pick([](Value a, Value b) { return b > a ? b : a; });

    const auto add_pairs = [&](auto join) {
      each_tap(1, count, [&, centre = taps[0].offset](Value a, Value v, auto tap, int i) {
        return a + join(v, cell(i, 2 * centre - tap.offset)) * tap.weight;
      });
    };
    each_tap(0, 1, [](Value, Value v, auto tap, int) { return v * tap.weight; });
    if (kind == Kind::EvenSum) add_pairs([](Value v, Value opposite) { return v + opposite; });
    if (kind == Kind::OddSum) add_pairs([](Value v, Value opposite) { return v - opposite; });
    if (kind == Kind::Sum)
      each_tap(1, count, [](Value a, Value v, auto tap, int) { return a + v * tap.weight; });
    if (divisor != 1) each_tap(0, 1, [&](Value a, Value, auto, int) { return a / divisor; });
  }

  Kind kind;
  bool is_flat;
  int count;
  const TileTap<Real>* taps;
  Real divisor;
  Range range;
};

}  // namespace volfilt::ndimage
