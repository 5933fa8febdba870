#pragma once

#include <cstdint>
#include <vector>

#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Replaces values of an integer type by a table. It is an operation and its own primitive.
struct Relabel {
  struct Change {
    std::uint64_t from;  ///< As bits.
    std::uint64_t to;
  };

  std::vector<Change> changes;  ///< In ascending order of `from`.
  bool keeps_others;            ///< If not, they become 0.
  VoxelType type;

  /// The formula, for host and device.
  template <class Bits>
  static constexpr Bits changed(Bits value, const Change* table, int count, bool keeps) {
    int low = 0;
    for (int high = count; low < high;) {
      const int middle = low + (high - low) / 2;
      table[middle].from < value ? low = middle + 1 : high = middle;
    }
    if (low < count && table[low].from == value) return static_cast<Bits>(table[low].to);
    return keeps ? value : 0;
  }

  void validate() const {}
  Reach reach() const { return {}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
