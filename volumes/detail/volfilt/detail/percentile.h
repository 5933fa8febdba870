#pragma once

#include <string>
#include <vector>

#include "volfilt/detail/rank.h"
#include "volfilt/recipes.h"

namespace volfilt::detail {

/// The recipe for a `Rank`. It picks the voxel that SciPy's `percentile_filter` does.
struct Percentile {
  double percent;  ///< From 0 to 100.
  recipes::Radius radius;
  Morphology::Shape shape;

  Rank make(const recipes::Grid& grid, std::vector<std::string>& warnings) const;
};

}  // namespace volfilt::detail
