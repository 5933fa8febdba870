#include "cpu/banded.h"

#include <algorithm>

#include "cpu/convert.h"
#include "cpu/correlate_rows.h"
#include "cpu/ring.h"
#include "cpu/row_buffer.h"
#include "cpu/tiling.h"
#include "cpu/transpose.h"

namespace volfilt::cpu {
namespace {

/// A ring of its planes fits the second-level cache. It is as deep as the region.
constexpr std::int64_t kTileWidth = 96;
constexpr std::int64_t kTileHeight = 32;

/// The bands of one axis, as sums of rows.
class Sums {
 public:
  Sums(const std::vector<Band>& bands, std::int64_t begin) : bands_(bands), begin_(begin) {
    stencils_.reserve(bands.size());
    for (const Band& band : bands) {
      stencils_.emplace_back(Index3{1, length_of(band), 1},
                             std::vector(band.weights.rbegin(), band.weights.rend()));
      longest_ = std::max(longest_, length_of(band));
    }
  }

  std::int64_t longest() const { return longest_; }
  std::int64_t first(std::int64_t index) const { return bands_[index - begin_].first; }
  std::int64_t end(std::int64_t index) const {
    return first(index) + length_of(bands_[index - begin_]);
  }

  /// `rows` starts with the band's first.
  void make(std::int64_t index, const float* const* rows, std::int64_t width, float* sums) const {
    correlate_rows(stencils_[index - begin_], {rows, &sums, 1, width});
  }

 private:
  static std::int64_t length_of(const Band& band) {
    return static_cast<std::int64_t>(band.weights.size());
  }

  const std::vector<Band>& bands_;
  std::int64_t begin_;
  std::vector<Stencil<float>> stencils_;
  std::int64_t longest_ = 1;
};

using AxisSums = std::array<Sums, 3>;

Box source_of(const Box& tile, const AxisSums& sums) {
  Box source;
  for (int axis = 0; axis < 3; ++axis) {
    std::int64_t first = sums[axis].first(tile.begin[axis]);
    std::int64_t end = first;
    for (std::int64_t i = tile.begin[axis]; i < tile.end()[axis]; ++i) {
      first = std::min(first, sums[axis].first(i));
      end = std::max(end, sums[axis].end(i));
    }
    source = source.with_range(axis, first, end);
  }
  return source;
}

/// Marches along z with a ring of planes that are summed along y and x. A plane is transposed after
/// y, so that x too is a sum of rows.
class TileMarch {
 public:
  TileMarch(const AxisSums& sums, const ConstView& input, const Box& tile)
      : sums_(sums),
        input_(input),
        tile_(tile),
        source_(source_of(tile, sums)),
        plane_voxels_(tile.size.x * tile.size.y),
        load_(input.type, VoxelType::Float32),
        loaded_(source_.size.x, input.type == VoxelType::Float32 ? 0 : source_.size.y),
        along_y_(source_.size.x, tile.size.y),
        transposed_(tile.size.y * source_.size.x, 1),
        planes_(plane_voxels_, sums[2].longest()),
        rows_(source_.size.y) {
    for (std::int64_t x = 0; x < source_.size.x; ++x)
      columns_.push_back(transposed_[0] + x * tile.size.y);
  }

  void make(const View& output) {
    Ring ring(sums_[2].longest(), source_.size.z, Boundary::Clamp);
    std::vector<const float*> planes;
    const RowBuffer<float> result(plane_voxels_, 1);
    for (std::int64_t z = tile_.begin.z; z < tile_.end().z; ++z) {
      planes.clear();
      for (std::int64_t k = sums_[2].first(z); k < sums_[2].end(z); ++k) {
        planes.push_back(planes_[ring.fetch(k - source_.begin.z, [&](auto /*slice*/, auto slot) {
          make_plane(k, planes_[slot]);
        })]);
      }
      sums_[2].make(z, planes.data(), plane_voxels_, result[0]);
      transpose({result[0], tile_.size.y},
                {output.at<float>({tile_.begin.x, tile_.begin.y, z}), output.row_pitch},
                tile_.size.x, tile_.size.y);
    }
  }

 private:
  void make_plane(std::int64_t slice, float* plane) {
    const std::int64_t width = source_.size.x;
    const std::int64_t height = tile_.size.y;
    for (std::int64_t y = 0; y < source_.size.y; ++y) {
      const void* const row = input_.address_of({source_.begin.x, source_.begin.y + y, slice});
      if (input_.type != VoxelType::Float32) load_(row, loaded_[y], width);
      rows_[y] = input_.type == VoxelType::Float32 ? static_cast<const float*>(row) : loaded_[y];
    }
    for (std::int64_t y = tile_.begin.y; y < tile_.end().y; ++y) {
      sums_[1].make(y, &rows_[sums_[1].first(y) - source_.begin.y], width,
                    along_y_[y - tile_.begin.y]);
    }
    transpose({along_y_[0], along_y_.pitch()}, {transposed_[0], height}, height, width);
    for (std::int64_t x = tile_.begin.x; x < tile_.end().x; ++x) {
      prefetch_share(slice + 1, x - tile_.begin.x);
      sums_[0].make(x, &columns_[sums_[0].first(x) - source_.begin.x], height,
                    plane + (x - tile_.begin.x) * height);
    }
  }

  /// Memory fetches a share of the next slice's rows while the core sums each column.
  [[gnu::always_inline]] void prefetch_share(std::int64_t slice, std::int64_t column) const {
    for (std::int64_t y = column; y < source_.size.y && slice < source_.end().z;
         y += tile_.size.x) {
      const void* const row = input_.address_of({source_.begin.x, source_.begin.y + y, slice});
      prefetch(static_cast<const char*>(row), source_.size.x * size_of(input_.type));
    }
  }

  const AxisSums& sums_;
  ConstView input_;
  Box tile_;
  Box source_;
  std::int64_t plane_voxels_;
  Conversion load_;
  RowBuffer<float> loaded_;
  RowBuffer<float> along_y_;
  RowBuffer<float> transposed_;
  RowBuffer<float> planes_;
  std::vector<const float*> rows_;
  std::vector<const float*> columns_;
};

}  // namespace

void sum_bands(const AxisBands& bands, const ConstView& input, const View& output) {
  const Index3 begin = output.box.begin;
  const AxisSums sums{Sums(bands[0], begin.x), Sums(bands[1], begin.y), Sums(bands[2], begin.z)};
  Tiling(output.box, {kTileWidth, kTileHeight, output.box.size.z}).run([&] {
    return [&](const Box& tile) { TileMarch(sums, input, tile).make(output); };
  });
}

}  // namespace volfilt::cpu
