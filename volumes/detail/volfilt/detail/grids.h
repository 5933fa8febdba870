#pragma once

#include <string>
#include <string_view>

#include "volfilt/lattice.h"
#include "volfilt/recipes.h"

// Small sums on grids, which several steps share.
namespace volfilt::detail {

/// Headers hold the spacing as a float, so lengths whose ratio is within this count as equal.
inline constexpr double kHeaderSlack = 1 + 1e-6;

/// The lattice that is nearest to a map from one grid's indices to another's.
Lattice nearest_lattice(const AffineMap& map);

/// The grid of 1 mm whose axes run towards these sides, such as "RAS". Throws `InvalidArgument`.
AffineMap axes_towards(std::string_view letters);

/// A length as whole voxels along each axis, rounded up. One length for all axes leaves out an axis
/// of one voxel, so that a slice stays a slice.
Index3 voxels_to_cover(const std::array<recipes::Length, 3>& lengths, const recipes::Grid& grid);

/// Such as "1 x 1 x 2.5 mm".
std::string spacing_text(const Spacing& spacing);

}  // namespace volfilt::detail
