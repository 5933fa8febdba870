#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <optional>
#include <vector>

#include "cpu/convert.h"
#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "volfilt/detail/correlation.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

/// Reads the rows that a tile needs from one slice, under the boundary rule in x and y. Each source
/// row is listed once, however often the rule repeats it. Positions count from the input's corner.
/// A loader of floats converts a narrower input.
template <class T>
class TileLoader {
 public:
  /// `kernel` is the size of the neighbourhood, and no tile is larger than `largest`.
  TileLoader(const ConstView& input, Index3 kernel, Boundary boundary, Index3 largest)
      : input_(input.moved_to({})),
        kernel_(kernel),
        boundary_(boundary),
        ring_(largest.y + kernel.y - 1, input.box.size.y, boundary) {
    if (std::is_same_v<T, float> && input.type != VoxelType::Float32)
      widen_.emplace(input.type, VoxelType::Float32);
  }

  void start(const Box& tile) {
    tile_x_ = tile.begin.x;
    plan_columns(tile.begin.x - detail::reach_before(kernel_.x), tile.size.x + kernel_.x - 1);
    plan_rows(tile.begin.y - detail::reach_before(kernel_.y), tile.size.y + kernel_.y - 1);
  }

  /// How many rows there are to load.
  std::int64_t rows() const { return static_cast<std::int64_t>(sources_.size()); }

  /// Above any `rows()`. It stands in `window()` for a row of zeros.
  std::int64_t zero_row() const { return ring_.zero_slot(); }

  /// For each y of the tile and its apron, which loaded row stands there.
  const std::vector<std::int64_t>& window() const { return window_; }

  /// Copies a row of slice `z`, with its apron.
  void load(std::int64_t row, std::int64_t z, T* destination) const {
    if (widen_) return load_narrow({inside_.from, sources_[row], z}, destination);
    const T* source = input_.at<T>({0, sources_[row], z});
    std::memcpy(destination + inside_.to, source + inside_.from, inside_width_ * sizeof(T));
    for (const Copy& copy : outside_) destination[copy.to] = copy.from < 0 ? 0 : source[copy.from];
  }

  /// Starts to fetch the two ends of a row that will be loaded soon, and returns the tile's part of
  /// it for `Rows::upcoming`. Rows past the last go on in the next slice.
  const T* look_ahead(std::int64_t row, std::int64_t z) const {
    if (row >= rows()) {
      row = std::min(row - rows(), rows() - 1);
      ++z;
    }
    const auto at = [&](std::int64_t x) {
      return input_.address_of({x, sources_[row], std::min(z, input_.box.size.z - 1)});
    };
    prefetch(static_cast<const std::byte*>(at(inside_.from)), 1);
    prefetch(static_cast<const std::byte*>(at(inside_.from + inside_width_ - 1)), 1);
    return static_cast<const T*>(at(tile_x_));
  }

 private:
  struct Copy {
    std::int64_t from = 0;
    std::int64_t to = 0;
  };

  void load_narrow(Index3 first, T* destination) const {
    (*widen_)(input_.address_of(first), destination + inside_.to, inside_width_);
    for (const Copy& copy : outside_) {
      const std::int64_t loaded = copy.from - inside_.from;
      if (copy.from < 0) {
        destination[copy.to] = 0;
      } else if (loaded >= 0 && loaded < inside_width_) {
        destination[copy.to] = destination[inside_.to + loaded];
      } else {
        (*widen_)(input_.address_of({copy.from, first.y, first.z}), destination + copy.to, 1);
      }
    }
  }

  void plan_columns(std::int64_t first, std::int64_t count) {
    const std::int64_t size = input_.box.size.x;
    const std::int64_t begin = std::max<std::int64_t>(first, 0);
    inside_ = {begin, begin - first};
    inside_width_ = std::min(first + count, size) - begin;
    outside_.clear();
    for (std::int64_t x = first; x < first + count; ++x) {
      if (x < 0 || x >= size) outside_.push_back({source_index(x, size, boundary_), x - first});
    }
  }

  void plan_rows(std::int64_t first, std::int64_t count) {
    std::vector<std::int64_t> row_in_slot(ring_.slots(), zero_row());
    const auto list = [&](std::int64_t source, std::int64_t slot) {
      row_in_slot[slot] = rows();
      sources_.push_back(source);
    };
    ring_.clear();
    sources_.clear();
    window_.clear();
    for (std::int64_t y = first; y < first + count; ++y) {
      window_.push_back(row_in_slot[ring_.fetch(y, list)]);
    }
  }

  ConstView input_;
  Index3 kernel_;
  Boundary boundary_;
  Ring ring_;
  std::optional<Conversion> widen_;

  std::int64_t tile_x_ = 0;
  Copy inside_;
  std::int64_t inside_width_ = 0;
  std::vector<Copy> outside_;
  std::vector<std::int64_t> sources_;
  std::vector<std::int64_t> window_;
};

}  // namespace volfilt::cpu
