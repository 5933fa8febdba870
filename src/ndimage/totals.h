#pragma once

#include <array>
#include <cmath>
#include <optional>

#include "volfilt/detail/traits.h"

namespace volfilt::ndimage {

/// Makes a float64 table from a volume of labels, with a row for each label that is wanted. Every
/// cell is a sum over the row's voxels, or else the greatest of something.
struct Totals {
  enum class Of {
    Sums,       ///< 1 and the value.
    Moments,    ///< The value, and its products with x, y and z.
    Squares,    ///< Of the value less the row's constant.
    Histogram,  ///< 1, in a row for each label and bin. The constants are the bins' edges.
    Extremes,   ///< Minus the value, the value, and 1 for NaN.
    Places,     ///< Minus the place of the row's first constant, and ± that of its second.
    Bounds,     ///< Minus x, y and z, and they themselves.
  };

  /// Which voxels count, and in which row.
  struct Rows {
    enum class Pick { Range, Positive, All };

    Pick pick;
    double first;  ///< The label of row 0.
    int count;

    /// `count` for a voxel that is not wanted.
    constexpr int of(double label) const {
      if (pick != Pick::Range) return pick == Pick::All || label > 0 ? 0 : count;
      const double place = label - first;
      const bool is_within = (place >= 0) & (place < count);
      const auto row = static_cast<int>(is_within ? place : count);
      return row == place ? row : count;
    }
  };

  /// With its volumes in an executor's memory. `values` has the input's box.
  struct Bound {
    Of of;
    Rows rows;
    int bins;
    bool finds_last;  ///< Whether the second of `Places` has a plus.
    ConstView values;
    const double* constants;
  };

  Bound what;
  Box volume;  ///< Its input.
  ConstView constants;

  static constexpr bool adds(Of of) { return of <= Of::Histogram; }
  static constexpr int columns(Of of) {
    return std::array{2, 4, 1, 1, 3, 2, 6}[static_cast<int>(of)];
  }

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const { return "totals for each label"; }
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// What a voxel brings to the table, for host and device.
template <Totals::Of Kind>
struct Share {
  using Of = Totals::Of;
  static constexpr int kColumns = Totals::columns(Kind);
  static constexpr double kNothing = Totals::adds(Kind) ? 0 : -HUGE_VAL;
  static constexpr bool kReadsValues = Kind != Of::Bounds;
  using Cells = std::array<double, kColumns>;

  static constexpr double merged(double a, double b) {
    return Totals::adds(Kind) ? a + b : b > a ? b : a;
  }

  /// For a wanted label's row. As in NumPy, only the last bin holds its upper edge.
  static constexpr int row_of(const Totals::Bound& op, int label_row, double value) {
    if (Kind != Of::Histogram) return label_row;
    const double* const edges = op.constants;
    if (!(value >= edges[0] && value <= edges[op.bins])) return op.rows.count * op.bins;
    int bin = 0;
    for (int count = op.bins; count > 1; count -= count / 2)
      bin += value >= edges[bin + count / 2] ? count / 2 : 0;
    return label_row * op.bins + bin;
  }

  static constexpr Cells of(const Totals::Bound& op, int row, double value, double x, double y,
                            double z) {
    if constexpr (Kind == Of::Sums) {
      return {1, value};
    } else if constexpr (Kind == Of::Moments) {
      return {value, value * x, value * y, value * z};
    } else if constexpr (Kind == Of::Squares) {
      return {(value - op.constants[row]) * (value - op.constants[row])};
    } else if constexpr (Kind == Of::Histogram) {
      return {1};
    } else if constexpr (Kind == Of::Extremes) {
      return {-value, value, value == value ? 0.0 : 1.0};  // NOLINT(misc-redundant-expression)
    } else if constexpr (Kind == Of::Places) {
      const Index3 size = op.values.box.size;
      const double place = x + static_cast<double>(size.x) * (y + static_cast<double>(size.y) * z);
      const double* const sought = op.constants + std::int64_t{2} * row;
      const double nothing = kNothing;
      return {value == sought[0] ? -place : nothing, value != sought[1] ? nothing
                                                     : op.finds_last    ? place
                                                                        : -place};
    } else {
      return {-x, -y, -z, x, y, z};
    }
  }
};

template <class Visitor>
void visit_share(Totals::Of of, Visitor&& visitor) {
  using Of = Totals::Of;
  // clang-format off
  switch (of) {
    case Of::Sums:      return visitor(Share<Of::Sums>{});
    case Of::Moments:   return visitor(Share<Of::Moments>{});
    case Of::Squares:   return visitor(Share<Of::Squares>{});
    case Of::Histogram: return visitor(Share<Of::Histogram>{});
    case Of::Extremes:  return visitor(Share<Of::Extremes>{});
    case Of::Places:    return visitor(Share<Of::Places>{});
    case Of::Bounds:    return visitor(Share<Of::Bounds>{});
  }
  // clang-format on
}

}  // namespace volfilt::ndimage
