#pragma once

#include <cstdint>
#include <vector>

#include "volfilt/geometry.h"

namespace volfilt::cpu {

/// A kernel cut into short runs of taps, in the order in which they are summed. The order depends
/// on the kernel alone, which is why a voxel has the same bits wherever it lies in a tile.
template <class T>
struct Stencil {
  /// Runs go along y if they can be this long. Neighbouring output rows then share their loads.
  static constexpr int kShortestRunAlongY = 3;

  struct Run {
    Index3 start;  ///< Where the first tap lies in the kernel.
    int taps = 0;
    bool ends_group = false;  ///< Each group has its own sum, to keep rounding errors small.
  };

  /// From the weights of a true convolution, x innermost.
  Stencil(Index3 size, const std::vector<double>& convolution);

  bool along_y = false;  ///< Otherwise the runs go along x.
  std::vector<Run> runs;
  std::vector<T> weights;  ///< Of a correlation, run after run.
};

}  // namespace volfilt::cpu
