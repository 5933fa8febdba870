#pragma once

#include <cstdint>
#include <vector>

#include "cpu/key_rows.h"
#include "cpu/windows.h"
#include "volfilt/operations/selecting.h"

namespace volfilt::cpu {

/// A shape as a union of plates, each a chord along z that is widened along x. A chord's highest
/// key is found once, and serves every y.
struct Chords {
  struct Plate {
    std::int64_t y;
    std::int64_t depth;  ///< Its place in `half_depths`.
  };

  explicit Chords(const Morphology& shape) : radius(shape.radius), by_half_width(radius.x + 1) {
    for (std::int64_t z = 0; z <= radius.z; ++z) {
      for (std::int64_t y = -radius.y; y <= radius.y; ++y) {
        const std::int64_t half_width = shape.half_width(y, z);
        if (half_width == (z < radius.z ? shape.half_width(y, z + 1) : -1)) continue;
        if (z > half_depths.back()) half_depths.push_back(z);
        by_half_width[half_width].push_back({y, static_cast<std::int64_t>(half_depths.size()) - 1});
        ++plates;
      }
    }
  }

  Index3 radius;
  std::vector<std::int64_t> half_depths = {0};  ///< In rising order.
  std::vector<std::vector<Plate>> by_half_width;
  std::int64_t plates = 0;
};

/// Finds the highest key in each of a row of windows. It takes the widest plates first, and widens
/// what it has before the next narrower ones join. So each is read once, however wide it is.
template <class Key>
class ChordRow {
 public:
  ChordRow(const Chords& chords, std::int64_t widest)
      : chords_(chords),
        height_(window_size(chords.radius).y),
        depths_(static_cast<std::int64_t>(chords.half_depths.size())),
        along_z_(key_buffer<Key>(widest + 2 * chords.radius.x, height_ * (depths_ - 1))) {}

  void operator()(const Window<Key>& window, Key* result) {
    const Index3 radius = window.radius;
    for (std::int64_t y = window.follows ? radius.y : -radius.y; y <= radius.y; ++y) {
      add_chords(window, y);
    }
    std::int64_t last_reach = radius.x;
    for (std::int64_t reach = radius.x; reach >= 0; --reach) {
      if (reach > 0 && chords_.by_half_width[reach].empty()) continue;
      const std::int64_t count = window.width + 2 * reach;
      if (reach < last_reach)
        kernels_.list_runs(result, 2 * (last_reach - reach) + 1, count, rows_);
      for (const Chords::Plate plate : chords_.by_half_width[reach]) {
        rows_.push_back(chord(window, plate) + radius.x - reach);
      }
      store_highest(result, count);
      last_reach = reach;
    }
  }

 private:
  /// Replaces the chords of the oldest y. Each is the last one, lengthened at both ends.
  void add_chords(const Window<Key>& window, std::int64_t y) {
    const std::int64_t apron = window.radius.x;
    const Key* shorter = window.row(y, 0) - apron;
    for (std::int64_t depth = 1; depth < depths_; ++depth) {
      rows_.push_back(shorter);
      for (std::int64_t z = chords_.half_depths[depth]; z > chords_.half_depths[depth - 1]; --z) {
        rows_.push_back(window.row(y, -z) - apron);
        rows_.push_back(window.row(y, z) - apron);
      }
      Key* const longer = along_z_[(depth - 1) * height_ + oldest_];
      store_highest(longer, window.width + 2 * apron);
      shorter = longer;
    }
    if (++oldest_ == height_) oldest_ = 0;
  }

  const Key* chord(const Window<Key>& window, Chords::Plate plate) const {
    if (plate.depth == 0) return window.row(plate.y, 0) - window.radius.x;
    const std::int64_t slot = oldest_ + window.radius.y + plate.y;
    return along_z_[(plate.depth - 1) * height_ + (slot < height_ ? slot : slot - height_)];
  }

  void store_highest(Key* result, std::int64_t count) {
    kernels_.highest(rows_.data(), static_cast<std::int64_t>(rows_.size()), result, count);
    rows_.clear();
  }

  const KeyRows<Key>& kernels_ = key_rows<Key>();
  const Chords& chords_;
  std::int64_t height_;
  std::int64_t depths_;
  RowBuffer<Key> along_z_;  ///< For each depth but the first, a ring of the last rows.
  std::int64_t oldest_ = 0;
  std::vector<const Key*> rows_;
};

}  // namespace volfilt::cpu
