#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "volfilt/boundary.h"

namespace volfilt::cpu {

/// Gives a slot to each slice, or row, of a window that slides along one axis. Positions that the
/// boundary rule maps to one source share a slot, so a kernel wider than the volume repeats no
/// work.
class Ring {
 public:
  /// Any `window` neighbouring positions are held at once. The axis runs from 0 up to `size`.
  Ring(std::int64_t window, std::int64_t size, Boundary boundary)
      : size_(size), boundary_(boundary), held_(std::min(window, size), kEmpty) {}

  /// The slots, among them `zero_slot()`.
  std::int64_t slots() const { return zero_slot() + 1; }

  /// Stands for all that the boundary rule makes zero. The caller fills it.
  std::int64_t zero_slot() const { return static_cast<std::int64_t>(held_.size()); }

  void clear() { std::fill(held_.begin(), held_.end(), kEmpty); }

  /// The slot of `position`. Calls `fill(source, slot)` first, unless the slot holds that source.
  template <class Fill>
  std::int64_t fetch(std::int64_t position, Fill&& fill) {
    const std::int64_t source = source_index(position, size_, boundary_);
    if (source < 0) return zero_slot();

    // A window's sources are neighbours and so get different slots, except across a wrap.
    const std::int64_t capacity = zero_slot();
    const std::int64_t key = boundary_ == Boundary::Wrap ? position : source;
    const std::int64_t slot = (key % capacity + capacity) % capacity;
    if (held_[slot] != source) {
      fill(source, slot);
      held_[slot] = source;
    }
    return slot;
  }

 private:
  static constexpr std::int64_t kEmpty = -1;

  std::int64_t size_;
  Boundary boundary_;
  std::vector<std::int64_t> held_;  ///< The source in each slot.
};

}  // namespace volfilt::cpu
