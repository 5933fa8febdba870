#pragma once

#include <algorithm>
#include <vector>

#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "cpu/tiling.h"
#include "volfilt/detail/sampler.h"

// Interpolation under a diagonal map, where each axis has a table of taps.
namespace volfilt::cpu {

/// The taps of a region of the output.
template <class Sampler>
class AxisTables {
 public:
  using Taps = typename Sampler::Taps;

  AxisTables(const Sampler& sampler, const AffineMap& map, const Box& region) : region_(region) {
    const auto is_inside = [](const Taps& taps) { return taps.inside; };
    for (int axis = 0; axis < 3; ++axis) {
      std::vector<Taps>& table = tables_[axis];
      for (std::int64_t i = region.begin[axis]; i < region.end()[axis]; ++i)
        table.push_back(sampler.taps(map, i, axis));
      inside_.begin[axis] = region.begin[axis] +
                            (std::find_if(table.begin(), table.end(), is_inside) - table.begin());
      inside_.size[axis] = std::count_if(table.begin(), table.end(), is_inside);
    }
  }

  const Taps& at(int axis, std::int64_t index) const {
    return tables_[axis][index - region_.begin[axis]];
  }

  /// The part of the region that lies between the input's faces.
  const Box& inside() const { return inside_; }

 private:
  Box region_;
  Box inside_;
  std::array<std::vector<Taps>, 3> tables_;
};

template <class T>
void fill_outside(const Box& inside, T fill, const View& output) {
  if (inside == output.box) return;
  for_each_run(output.box, [&](Index3 first, std::int64_t count) {
    T* const run = output.at<T>(first);
    const Box part = Box{first, {count, 1, 1}}.clipped_to(inside);
    const std::int64_t before = part.empty() ? count : part.begin.x - first.x;
    std::fill_n(run, before, fill);
    std::fill(run + before + part.voxels(), run + count, fill);
  });
}

/// One thread's passes along x, y and z. Rings keep the rows and planes that the next outputs
/// share.
template <class Interpolant, class Stored = typename Interpolant::Value>
class AxisPasses {
 public:
  using Sampler = detail::Sampler<Interpolant, Stored>;
  using T = typename Interpolant::Value;

  AxisPasses(const Sampler& sampler, const AxisTables<Sampler>& tables, Index3 largest_tile)
      : sampler_(sampler),
        tables_(tables),
        height_(largest_tile.y),
        row_ring_(kTaps, sampler.last[1] + 1, Boundary::Clamp),
        plane_ring_(kTaps, sampler.last[2] + 1, Boundary::Clamp),
        rows_(largest_tile.x, kTaps),
        planes_(largest_tile.x, kTaps * height_) {}

  /// Makes a tile that is inside, from a volume like the sampler's at `data`. `row_for(y, z)` says
  /// where each row goes.
  template <class RowFor>
  void make(const Stored* data, const Box& tile, const RowFor& row_for) {
    plane_ring_.clear();
    for (std::int64_t z = tile.begin.z; z < tile.end().z; ++z) {
      const auto& taps = tables_.at(2, z);
      std::array<std::int64_t, kTaps> slots{};
      for (int k = 0; k < kTaps; ++k) {
        slots[k] = plane_ring_.fetch(taps.first + k, [&](std::int64_t slice, std::int64_t slot) {
          make_plane(data + slice * sampler_.slice_pitch, tile, slot);
        });
      }
      for (std::int64_t y = 0; y < tile.size.y; ++y) {
        Rows rows{};
        for (int k = 0; k < kTaps; ++k) rows[k] = planes_[slots[k] * height_ + y];
        combine(taps.weights, rows, tile.size.x, row_for(tile.begin.y + y, z));
      }
    }
  }

 private:
  static constexpr int kTaps = Interpolant::kTaps;
  using Rows = std::array<const T*, kTaps>;

  void make_plane(const Stored* slice, const Box& tile, std::int64_t plane) {
    row_ring_.clear();
    for (std::int64_t y = 0; y < tile.size.y; ++y) {
      const auto& taps = tables_.at(1, tile.begin.y + y);
      Rows rows{};
      for (int j = 0; j < kTaps; ++j) {
        rows[j] = rows_[row_ring_.fetch(taps.first + j, [&](std::int64_t row, std::int64_t slot) {
          make_row(slice + row * sampler_.row_pitch, tile, rows_[slot]);
        })];
      }
      combine(taps.weights, rows, tile.size.x, planes_[plane * height_ + y]);
    }
  }

  void make_row(const Stored* row, const Box& tile, T* __restrict result) const {
    const auto* const taps = &tables_.at(0, tile.begin.x);
    const int last_unclamped = sampler_.last[0] + 1 - kTaps;
    for (std::int64_t x = 0; x < tile.size.x; ++x) {
      const int first = taps[x].first;
      typename Interpolant::Values values{};
      if (first >= 0 && first <= last_unclamped) {
        for (int i = 0; i < kTaps; ++i) values[i] = row[first + i];
      } else {
        for (int i = 0; i < kTaps; ++i) values[i] = row[sampler_.clamped(first + i, 0)];
      }
      result[x] = Interpolant::along(taps[x].weights, values);
    }
  }

  /// The arguments are copies, which no store can change.
  static void combine(const typename Interpolant::Weights weights, const Rows rows,
                      std::int64_t width, T* __restrict result) {
    for (std::int64_t x = 0; x < width; ++x) {
      typename Interpolant::Values values{};
      for (int i = 0; i < kTaps; ++i) values[i] = rows[i][x];
      result[x] = Interpolant::along(weights, values);
    }
  }

  const Sampler& sampler_;
  const AxisTables<Sampler>& tables_;
  std::int64_t height_;
  Ring row_ring_;
  Ring plane_ring_;
  RowBuffer<T> rows_;
  RowBuffer<T> planes_;
};

/// `filter` for a `Sample` that runs along the axes.
void sample_along_axes(const detail::Sample& operation, const ConstView& input, const View& output);

}  // namespace volfilt::cpu
