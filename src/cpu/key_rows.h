#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/keys.h"
#include "cpu/selection_network.h"
#include "cpu/windows.h"

namespace volfilt::cpu {

/// The kernels for this processor. All but `decode` round their count up to whole vectors.
template <class Key>
struct KeyRows {
  using Median = void (*)(const Window<Key>& window, Key* result);

  void (*encode)(KeyCode<Key> code, Key* row, std::int64_t count);
  void (*decode)(KeyCode<Key> code, const Key* keys, void* voxels, std::int64_t count);

  /// The highest key of each column. A row may be `result`, or start further along it.
  void (*highest)(const Key* const* rows, std::int64_t height, Key* result, std::int64_t count);

  /// Runs a network for `count` windows. `places` lists the slots and then the input rows.
  void (*compare)(const SelectionNetwork& network, const Key* const* places, Key* const* slots,
                  std::int64_t count);

  /// A network that stays in registers, for the median of a box. Null for most radii.
  Median (*compiled_median)(Index3 radius);

  /// Appends shifts of `row` whose highest is that of `length` keys in a run, for `count` runs.
  /// To keep them few, it first overwrites `row` with the highest of shorter runs.
  void list_runs(Key* row, std::int64_t length, std::int64_t count,
                 std::vector<const Key*>& shifts) const {
    constexpr std::int64_t kMostShifts = 5;
    std::int64_t covered = 1;
    for (; covered * kMostShifts < length; covered *= kMostShifts) {
      const Key* parts[kMostShifts];
      for (std::int64_t i = 0; i < kMostShifts; ++i) parts[i] = row + i * covered;
      highest(parts, kMostShifts, row, count + length - covered * kMostShifts);
    }
    for (std::int64_t x = 0; x < length; x += covered) {
      shifts.push_back(row + std::min(x, length - covered));
    }
  }
};

template <class Key>
const KeyRows<Key>& key_rows();

}  // namespace volfilt::cpu
