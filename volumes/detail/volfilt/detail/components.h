#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Which voxels touch.
struct Connectivity {
  int axes = 1;  ///< The most along which they may differ: 1, 2 or 3 for 6, 18 or 26 neighbours.
  std::array<bool, 3> along = {true, true, true};  ///< Without an axis, each slice is by itself.

  /// The rows before a voxel's own in which it can have neighbours, as steps in y and z.
  static constexpr int kRows = 4;
  static constexpr std::array<int, 2> row(int i) {
    return {i == 1 ? 0 : i == 3 ? 1 : -1, i == 0 ? 0 : -1};
  }

  /// How far along x a voxel's neighbours in that row lie. Negative if it has none there.
  constexpr int reach_in(int i) const {
    const auto [y, z] = row(i);
    const int used = (y != 0 ? 1 : 0) + (z != 0 ? 1 : 0);
    if (used > axes || (y != 0 && !along[1]) || (z != 0 && !along[2])) return -1;
    return used < axes && along[0] ? 1 : 0;
  }

  /// Whether a voxel touches what is outside the volume.
  constexpr bool is_at_face(int index, int size, int axis) const {
    return along[axis] && size > 1 && (index == 0 || index == size - 1);
  }
};

/// The components of a volume, numbered from 1 in the order of their first voxels.
struct ComponentTable {
  using Number = std::uint32_t;

  /// Entry 0 stands for the background, or else for what is outside the volume.
  std::vector<std::uint64_t> values;  ///< As bits.
  std::vector<std::uint32_t> voxels;

  /// Each pair that touches, once, with the smaller number first. Only with the background. If
  /// there is only one label, it may hold just those with the outside.
  std::vector<std::pair<Number, Number>> contacts;

  /// 0 if there is none, and unset if there are several.
  std::optional<std::uint64_t> only_label() const;
};

/// The primitive that finds connected components in any integer type, and its own operation.
struct Components {
  static constexpr std::int64_t kMaxVoxels = (std::int64_t{1} << 31) - 1;

  enum class Of {
    Mask,        ///< Any nonzero voxels join. It gives their numbers, in uint32.
    Labels,      ///< Equal nonzero voxels join, and `edit` says what becomes of them.
    Everything,  ///< Zeros join too.
  };

  Of of;
  Connectivity connectivity;
  VoxelType type;
  std::string purpose;

  /// Changes the table's values. It runs on the host, so a GPU's stream is waited for.
  std::function<void(ComponentTable&)> edit = {};

  void validate() const {}
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

// Edits.

/// Of two components of one size, the first counts as larger.
void keep_largest(ComponentTable& table, std::int64_t count);
void remove_smaller(ComponentTable& table, double voxels);

/// Gives each part of the background the label that cuts it off from the outside, if one does. Of
/// several, it takes the one that encloses the fewest voxels, which is the innermost.
void fill_holes(ComponentTable& table);

}  // namespace volfilt::detail
