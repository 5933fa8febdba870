#pragma once

#include <algorithm>
#include <array>

#include "volfilt/affine_map.h"

namespace volfilt {

/// Takes each voxel of one grid to a voxel of another, whose axes may be exchanged, flipped and
/// shifted against its own.
struct Lattice {
  Index3 origin = {};                   ///< Where index 0 goes.
  std::array<int, 3> axis = {0, 1, 2};  ///< The other grid's axis that each of ours runs along.
  Index3 step = {1, 1, 1};              ///< 1, or -1 where they run in opposite directions.

  constexpr Index3 operator()(Index3 index) const {
    Index3 result = origin;
    for (int i = 0; i < 3; ++i) result[axis[i]] += step[i] * index[i];
    return result;
  }

  constexpr Box operator()(const Box& box) const {
    Box result{(*this)(box.begin), {}};
    for (int i = 0; i < 3; ++i) {
      result.size[axis[i]] = box.size[i];
      if (step[i] < 0) result.begin[axis[i]] -= box.size[i] - 1;
    }
    return result;
  }

  constexpr bool only_shifts() const {
    return axis[0] == 0 && axis[1] == 1 && step == Index3{1, 1, 1};
  }

  constexpr AffineMap affine() const {
    AffineMap map{{}, {}};
    for (int i = 0; i < 3; ++i) {
      map.rows[axis[i]][i] = static_cast<double>(step[i]);
      map.shift[i] = static_cast<double>(origin[i]);
    }
    return map;
  }
};

}  // namespace volfilt
