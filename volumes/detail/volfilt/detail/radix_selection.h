#pragma once

#include <cstring>
#include <type_traits>

#include "volfilt/detail/statistics.h"

// Exact percentiles, for host and device. Each scan counts one more digit of the keys that agree so
// far with a wanted one.
namespace volfilt::detail {

inline constexpr int kDigitBits = 11;
inline constexpr int kDigitValues = 1 << kDigitBits;

constexpr int digits_of(VoxelType type) {
  return static_cast<int>(8 * size_of(type) + kDigitBits - 1) / kDigitBits;
}

/// Unsigned numbers in the order of the values of `T`.
template <class T>
struct Keys {
  using Key = std::conditional_t<sizeof(T) <= 4, std::uint32_t, std::uint64_t>;
  static constexpr int kBits = 8 * sizeof(T);
  static constexpr Key kAll = ~Key{0} >> (8 * sizeof(Key) - kBits);
  static constexpr Key kSign = std::is_signed_v<T> ? kAll / 2 + 1 : 0;

  static constexpr Key of(T value) {
    if constexpr (std::is_integral_v<T>) {
      return (static_cast<std::make_unsigned_t<T>>(value) ^ kSign) & kAll;
    } else {
      Key bits = 0;
      memcpy(&bits, &value, sizeof(bits));
      return bits ^ ((0 - (bits >> (kBits - 1))) | kSign);
    }
  }

  static constexpr T value_of(Key key) {
    if constexpr (std::is_integral_v<T>) {
      return static_cast<T>(key ^ kSign);
    } else {
      const Key bits = key ^ ((key & kSign) != 0 ? kSign : kAll);
      T value = 0;
      memcpy(&value, &bits, sizeof(bits));
      return value;
    }
  }
};

/// Where a digit lies in a key. The most significant is number 0.
struct Digit {
  int shift;
  unsigned mask;
  std::uint64_t known;  ///< The bits above it.

  constexpr Digit(VoxelType type, int number) : shift(0), mask(0), known(0) {
    const int top = static_cast<int>(8 * size_of(type)) - number * kDigitBits;
    shift = std::max(top - kDigitBits, 0);
    mask = (1U << (top - shift)) - 1;
    known = number == 0 ? 0 : ~std::uint64_t{0} << top;
  }
};

/// The keys that two percentiles need. It starts as all zeros.
struct Ranks {
  /// Each of two percentiles lies between two values.
  static constexpr int kRanks = 4;

  std::uint64_t prefixes[kRanks];
  Counter ranks[kRanks];  ///< Among the keys with that prefix.
  double fractions[2];
  Counter voxels;

  /// As NumPy's default method does.
  constexpr void aim(Counter total, const std::array<double, 2>& percentiles) {
    voxels = total;
    for (std::size_t i = 0; i < 2 && total > 0; ++i) {
      const double place = static_cast<double>(total - 1) * (percentiles[i] / 100);
      const auto below = static_cast<Counter>(place);
      ranks[2 * i] = below;
      ranks[2 * i + 1] = std::min(below + 1, total - 1);
      fractions[i] = place - static_cast<double>(below);
    }
  }

  /// Once the prefixes are whole keys.
  template <class T>
  constexpr Reading reading() const {
    if (voxels == 0) return {{0, 1}, Reading::Fault::NoVoxels};
    const auto value = [this](int rank) {
      return static_cast<double>(
          Keys<T>::value_of(static_cast<typename Keys<T>::Key>(prefixes[rank])));
    };
    Reading result;
    for (int i = 0; i < 2; ++i) {
      const double low = value(2 * i);
      const double high = value(2 * i + 1);
      const double t = fractions[i];
      const double gap = high - low;
      if (t > 0 && low < high && !(gap < ValueRange::kInfinity))
        return {{0, 1}, Reading::Fault::Infinite};
      result.values[i] = t == 0 || low == high ? low
                         : t < 0.5             ? low + gap * t
                                               : high - gap * (1 - t);
    }
    return result;
  }
};

struct Selection : Ranks {
  /// Of the keys with each prefix. Equal prefixes share the first one's row.
  Counter counts[kRanks][kDigitValues];

  constexpr int row_of(int rank) const {
    int row = 0;
    while (prefixes[row] != prefixes[rank]) ++row;
    return row;
  }
};

}  // namespace volfilt::detail
