#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "cpu/tile_loader.h"
#include "cpu/tiling.h"

namespace volfilt::cpu {

/// The input's slices, with their aprons, that one slice of a tile needs as it marches along z.
/// Positions count from the input's corner.
template <class T>
class SliceRing {
 public:
  /// A cache line past the end of each row may be read too.
  SliceRing(const ConstView& input, Index3 kernel, Boundary boundary, Index3 largest)
      : depth_(kernel.z),
        loader_(input, kernel, boundary, largest),
        ring_(kernel.z, input.box.size.z, boundary),
        zero_row_(ring_.zero_slot() * loader_.zero_row()),
        slices_(largest.x + kernel.x - 1 + kVoxelsPerLine<T>, zero_row_ + 1) {
    for (std::int64_t row = 0; row <= zero_row_; ++row) slices_.zero(row);
  }

  void start(const Box& tile) {
    loader_.start(tile);
    ring_.clear();
  }

  /// Lists the rows of the slices from `first` on. Loads those that are new, and calls
  /// `prepare(row)` for each.
  template <class Prepare>
  void slide_to(std::int64_t first, const Prepare& prepare) {
    const auto load = [&](std::int64_t z, std::int64_t slot) {
      for (std::int64_t row = 0; row < loader_.rows(); ++row) {
        loader_.load(row, z, row_of(slot, row));
        prepare(row_of(slot, row));
      }
    };
    rows_.clear();
    for (std::int64_t z = first; z < first + depth_; ++z) {
      const std::int64_t slot = ring_.fetch(z, load);
      for (const std::int64_t row : loader_.window()) rows_.push_back(row_of(slot, row));
    }
  }

  /// Slice after slice, `slice_stride()` apart.
  const T* const* rows() const { return rows_.data(); }
  std::int64_t slice_stride() const { return static_cast<std::int64_t>(loader_.window().size()); }

  const TileLoader<T>& loader() const { return loader_; }

 private:
  T* row_of(std::int64_t slot, std::int64_t row) const {
    const bool zero = slot == ring_.zero_slot() || row == loader_.zero_row();
    return slices_[zero ? zero_row_ : slot * loader_.zero_row() + row];
  }

  std::int64_t depth_;
  TileLoader<T> loader_;
  Ring ring_;
  std::int64_t zero_row_;  ///< The last of `slices_`.
  RowBuffer<T> slices_;
  std::vector<const T*> rows_;
};

/// The cost of marching through `tile`, where each voxel takes `work` beyond its loads.
template <class T>
double marching_cost(Index3 tile, Index3 kernel, Index3 volume, double work) {
  const Index3 read = footprint(tile, kernel, volume);
  const std::int64_t ring = read.x * read.y * std::min(kernel.z, read.z);
  const double voxel =
      work + static_cast<double>(kernel.z) * spill_cost(ring * std::int64_t{sizeof(T)});
  return memory_cost(read) + static_cast<double>(tile.product()) * voxel + memory_cost(tile);
}

}  // namespace volfilt::cpu
