#pragma once

#include <string>
#include <vector>

#include "volfilt/recipes.h"

namespace volfilt::detail {

/// In whole voxels, and no longer than it takes to reach across the grid.
Index3 window_radius(const recipes::Radius& radius, const recipes::Grid& grid,
                     std::vector<std::string>& warnings);

}  // namespace volfilt::detail
