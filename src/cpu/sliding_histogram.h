#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "volfilt/detail/rank.h"

namespace volfilt::cpu {

/// A shape as the lines that run through it along each axis.
struct Lines {
  struct Line {
    Index3 first;
    std::int64_t length;
  };

  explicit Lines(const detail::Rank& operation);

  Index3 radius;
  std::array<std::vector<Line>, 3> along;
  std::array<int, 3> axes;  ///< The first has the fewest lines, so windows slide along it.
};

/// Where the voxels that a tile reads lie in an array. Each face of a sliding window lies close
/// together. Only along the axis of sliding are clamped voxels repeated, so that a window much
/// larger than the volume needs little memory.
struct TileLayout {
  TileLayout(const Lines& lines, const Box& its_tile, const Box& volume);

  std::int64_t place_of(Index3 at) const {
    const Index3 step = at - stored.begin;
    return step.x * pitch.x + step.y * pitch.y + step.z * pitch.z;
  }

  Box tile;
  Box source;  ///< What it reads of the volume.
  Box stored;  ///< That, with the repeats.
  Index3 pitch;
};

/// Counts the bins under a window that snakes through a tile, as in Huang's median. A step changes
/// two faces of the window, and the search for the rank goes on from where it last ended.
class SlidingHistogram {
 public:
  using Bin = std::uint32_t;

  SlidingHistogram(const Lines& lines, std::int64_t rank) : lines_(lines), rank_(rank) {}

  /// `bins` holds one below `bin_count` for each voxel of the source, and this fills in the
  /// repeats. Returns the bin at the rank for each voxel of the tile, with x innermost.
  const std::vector<Bin>& select(const TileLayout& layout, Bin* bins, Bin bin_count);

  /// For each voxel of a tile, in the units of `Tiling`'s costs.
  static double cost(const Lines& lines, double window_voxels, Index3 tile, double bin_count);

 private:
  void start(const TileLayout& layout, Bin* bins, Bin bin_count);
  std::int64_t place_of(Index3 from_centre) const;
  void slide(int axis, std::int64_t direction, std::int64_t steps);
  void exchange(const Bin* bins);
  void choose();

  const Lines& lines_;
  std::int64_t rank_;

  const Bin* bins_ = nullptr;
  Index3 tile_size_;
  Index3 pitch_;
  std::array<std::vector<std::int64_t>, 3> clamped_;  ///< Each axis's share of a place.

  Index3 centre_;  ///< From the tile's corner.
  std::vector<std::uint32_t> gained_;
  std::vector<std::uint32_t> lost_;
  std::vector<std::int32_t> counts_;
  Bin pivot_ = 0;           ///< The first bin of a block.
  std::int64_t below_ = 0;  ///< How many of the window's voxels lie below it.
  std::vector<Bin> chosen_;
};

}  // namespace volfilt::cpu
