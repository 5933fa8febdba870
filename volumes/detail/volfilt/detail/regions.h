#pragma once

#include <cmath>
#include <vector>

#include "volfilt/detail/radix_selection.h"
#include "volfilt/error.h"

// What both back ends find out about each label. All sums are of integers, so that no bit depends
// on the order in which voxels arrive.
namespace volfilt::detail {

/// Whether an int64 holds it exactly.
template <class T>
constexpr bool names_a_region(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return std::abs(value) < T{0x1p63} && static_cast<T>(static_cast<std::int64_t>(value)) == value;
  } else {
    return std::is_signed_v<T> || static_cast<std::uint64_t>(value) >> 63 == 0;
  }
}

[[noreturn]] inline void refuse_labels() {
  throw UnfitData(
      "labels are whole numbers that fit int64, and these hold others, or NaN; threshold them, or "
      "resample them as labels");
}

/// Where some voxels lie. All zeros is none.
struct Footprint {
  Counter voxels;
  Counter index_sums[3];
  unsigned not_first[3];  ///< Inverted, so that it only grows, as `last` does.
  unsigned last[3];

  static constexpr Footprint of_run(unsigned first_x, unsigned last_x, unsigned y, unsigned z) {
    const Counter count = last_x - first_x + 1;
    return {count,
            {(Counter{first_x} + last_x) * count / 2, y * count, z * count},
            {~first_x, ~y, ~z},
            {last_x, y, z}};
  }

  constexpr void include(const Footprint& other) {
    voxels += other.voxels;
    for (int axis = 0; axis < 3; ++axis) {
      index_sums[axis] += other.index_sums[axis];
      not_first[axis] = std::max(not_first[axis], other.not_first[axis]);
      last[axis] = std::max(last[axis], other.last[axis]);
    }
  }
};

/// A sum of numbers from -1 to 1, each cut to 62 bits. The limbs have room for 2^42 of them.
struct FixedSum {
  static constexpr int kLimbs = 3;
  static constexpr int kLimbBits = 21;

  Counter limbs[kLimbs];  ///< The last has a sign.

  constexpr void add(double number) {
    constexpr std::int64_t kMask = (1 << kLimbBits) - 1;
    const auto fixed = static_cast<std::int64_t>(number * 0x1p62);
    limbs[0] += fixed & kMask;
    limbs[1] += (fixed >> kLimbBits) & kMask;
    limbs[2] += fixed >> (2 * kLimbBits);
  }

  long double total() const {
    return static_cast<std::int64_t>(limbs[2]) * 0x1p-20L + limbs[1] * 0x1p-41L +
           limbs[0] * 0x1p-62L;
  }
};

/// The values of a region, NaN aside.
struct Intensities {
  Counter count;
  double least;
  double greatest;
  double middle[2];  ///< They are the same one if the count is odd.
  double scale;      ///< A power of two that brings each `half_offset` within 1.
  FixedSum offsets;
  FixedSum squares;

  /// The median is within one deviation of the mean, so sums about it do not cancel. Halves cannot
  /// overflow.
  constexpr double half_offset(double value) const { return value / 2 - middle[0] / 2; }

  constexpr bool has_sums() const {
    return count > 0 && least > -ValueRange::kInfinity && greatest < ValueRange::kInfinity;
  }

  /// Once the extremes and the middle are known.
  void choose_scale() {
    constexpr int kLeastExponent = -1000;
    int exponent = 0;
    if (has_sums()) std::frexp(std::max(half_offset(greatest), -half_offset(least)), &exponent);
    scale = std::ldexp(1.0, -std::max(exponent, kLeastExponent));
  }

  constexpr void add(double value) {
    const double offset = half_offset(value) * scale;
    offsets.add(offset);
    squares.add(offset * offset);
  }
};

struct Region {
  std::int64_t label;
  Footprint footprint;
  Intensities values;
};

/// In any order. Where the labels have no data, all voxels have the label 1.
using Regions = std::vector<Region>;

}  // namespace volfilt::detail
