#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "volfilt/detail/reading.h"
#include "volfilt/value_range.h"
#include "volfilt/view.h"

// What a measurement's scans find, for host and device. It all stays in the executor's memory, so
// nothing waits between one scan and the next.
namespace volfilt::detail {

/// `Wholeness` finds no value, and only a fault if a real number is no label.
/// `MeanSquareGradient` takes a real type and no mask, and leaves no NaN out.
enum class Statistic {
  MeanAndDeviation,
  Range,
  Percentiles,
  OtsuThreshold,
  Wholeness,
  MeanSquareGradient,
};

/// Whether int32 holds it.
template <class Real>
constexpr bool is_label(Real value) {
  return std::abs(value) < Real{0x1p31} &&
         static_cast<Real>(static_cast<std::int32_t>(value)) == value;
}

/// Of the finite values.
struct Moments {
  std::int64_t count = 0;
  double mean = 0;
  double squares = 0;  ///< Of the distances from the mean.
  double least = ValueRange::kInfinity;
  double greatest = -ValueRange::kInfinity;
  bool has_infinity = false;  ///< Beside them.

  /// From the sums of `value - pivot` and of its square. A pivot among the values keeps the digits.
  constexpr void set_sums(double pivot, double sum, double sum_of_squares) {
    if (count == 0) return;
    const double shift = sum / static_cast<double>(count);
    mean = pivot + shift;
    squares = std::max(sum_of_squares - sum * shift, 0.0);
  }

  /// By the formula of Chan, Golub and LeVeque. The order of the calls decides the last bits.
  constexpr void include(const Moments& other) {
    has_infinity = has_infinity || other.has_infinity;
    if (other.count == 0) return;
    const double gap = other.mean - mean;
    const double share =
        static_cast<double>(other.count) / static_cast<double>(count + other.count);
    mean += gap * share;
    squares += other.squares + gap * (gap * (share * static_cast<double>(count)));
    count += other.count;
    least = std::min(least, other.least);
    greatest = std::max(greatest, other.greatest);
  }

  constexpr Reading::Fault fault() const {
    if (has_infinity) return Reading::Fault::Infinite;
    if (count == 0) return Reading::Fault::NoVoxels;
    return least == greatest ? Reading::Fault::Constant : Reading::Fault::None;
  }

  constexpr Reading reading(Statistic statistic, VoxelType type) const {
    if (fault() != Reading::Fault::None) return {{0, 1}, fault()};
    // Normalising subtracts one value from another.
    const double widest = type == VoxelType::Float32 ? std::numeric_limits<float>::max()
                                                     : std::numeric_limits<double>::max();
    if (statistic != Statistic::OtsuThreshold && greatest - least > widest)
      return {{0, 1}, Reading::Fault::Infinite};
    if (statistic != Statistic::MeanAndDeviation) return {{least, greatest}};
    const double deviation = std::sqrt(squares / static_cast<double>(count));
    if (!(deviation < ValueRange::kInfinity)) return {{0, 1}, Reading::Fault::Infinite};
    if (deviation == 0) return {{0, 1}, Reading::Fault::Constant};
    return {{mean, deviation}};
  }
};

/// Each band of whole rows has a partial result of its own, and these are merged in a fixed order.
/// So neither slabs nor threads change a bit.
struct Bands {
  static constexpr std::int64_t kVoxels = 1 << 15;

  std::int64_t rows;
  std::int64_t per_slice;

  explicit constexpr Bands(Index3 size)
      : rows(std::clamp<std::int64_t>(kVoxels / size.x, 1, size.y)),
        per_slice((size.y + rows - 1) / rows) {}
};

/// One pass of a measurement over a volume. NaN, and what lies outside the mask, is left out.
struct Scan {
  enum class Kind {
    Moments,    ///< `cells` holds `Moments` for each band.
    Digit,      ///< Of a radix selection. `cells` is a `Selection`.
    Ranks,      ///< Percentiles of a whole volume of up to `kMostRanked` voxels. It concludes.
    Bins,       ///< For Otsu's threshold. `cells` is for a `Histogram`.
    Wholeness,  ///< It sets the reading's fault, and needs no conclusion.
    Gradient,   ///< `cells` holds a double for each slice: the sum of its squared gradient.
  };

  /// So few voxels are quicker to hold than to count in a `Selection`.
  static constexpr int kMostRanked = 4096;

  Kind kind;
  Statistic statistic;
  VoxelType type;
  Box volume;
  void* cells;
  Moments* moments;  ///< Of the whole volume, once a scan has found them.
  Reading* reading;

  int digit = 0;
  std::array<double, 2> percentiles = {};
  std::int64_t whole_bins = 0;  ///< As for `Histogram`.

  // For a gradient.
  std::array<double, 3> scale = {};  ///< Multiplies each derivative.
  Box part = {};                     ///< The slices to add. The slab also holds their neighbours.

  /// In a batch, the bytes from one frame's `cells` to the next's. Each frame has `moments` too.
  std::int64_t cell_pitch = 0;
};

using Counter = unsigned long long;  // The type of CUDA's 64-bit atomics.

}  // namespace volfilt::detail
