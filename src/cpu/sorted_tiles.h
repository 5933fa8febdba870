#pragma once

#include "cpu/sliding_histogram.h"
#include "cpu/tiling.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

/// Selects a rank in time that grows with the window's face and not with its volume. It sorts each
/// tile once, which gives values of any type small whole bins, and slides a histogram of those.
class SortedTiles {
 public:
  SortedTiles(const detail::Rank& operation, const ConstView& input, const View& output);

  /// For each voxel, in the units of `Tiling`'s costs.
  double cost() const { return cost_in(tiling_.tile_size()); }

  void run() const;

 private:
  double cost_in(Index3 tile) const;

  Lines lines_;
  std::int64_t rank_;
  double window_voxels_;
  ConstView input_;
  View output_;
  Tiling tiling_;
};

}  // namespace volfilt::cpu
