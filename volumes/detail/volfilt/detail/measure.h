#pragma once

#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// The slot of a reading that only the next operation needs, and that no report shows.
inline constexpr int kSpareSlot = -1;

/// Finds a statistic of a whole volume, and leaves it in the executor's memory for later
/// operations.
struct Measure {
  Statistic statistic;
  std::optional<Placed> mask = {};
  std::array<double, 2> percentiles = {};

  // `Draft::measure` sets these.
  std::string step = {};
  int slot = 0;                              ///< Among the frame's readings.
  VoxelType described = VoxelType::Float32;  ///< Whole numbers may travel as floats.

  PerAxis scale = {};  ///< Multiplies each derivative of a gradient.

  /// For an input in host memory, of which the executor holds `thickness` slices at a time.
  void enqueue_in_slabs(const Task& task, std::int64_t thickness) const;

  /// What it reads to scan some slices.
  Box window(const Box& slab, const Box& volume) const;

  /// How often it reads a volume of this type.
  int scans(VoxelType type) const;

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
