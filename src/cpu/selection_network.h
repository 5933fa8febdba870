#pragma once

#include <vector>

#include "volfilt/detail/rank.h"

namespace volfilt::cpu {

/// Comparators on whole rows, which pick one rank from each window along x. What it sorts for one
/// window it shifts to serve the next, as in Adams's separable sorting networks. It is data and not
/// code, so one small kernel serves every shape and rank.
struct SelectionNetwork {
  static constexpr int kUnused = -1;

  struct Operand {
    int place;  ///< A slot, or `slots` plus the number of an input.
    int shift;  ///< Along x.
  };

  /// The least and the greatest shift at which a result is needed.
  struct Shifts {
    int least;
    int most;
  };

  struct Comparator {
    Operand first;
    Operand second;
    int low;   ///< A slot, or `kUnused`.
    int high;  ///< The same.
    Shifts needed = {};
  };

  /// The shape must hold more than one voxel.
  explicit SelectionNetwork(const detail::Rank& operation);

  std::vector<Index3> inputs;  ///< Where each row starts, from the first window's centre.
  std::vector<Comparator> comparators;
  int slots = 0;  ///< Rows of scratch.
  Operand result = {};
};

}  // namespace volfilt::cpu
