#pragma once

#include "volfilt/detail/draft.h"
#include "volfilt/detail/grids.h"

// Matches a step's other volumes to the grid of its image. A fault throws `UnfitData`, with the
// name of the file, and what is only odd becomes a warning of the draft.
namespace volfilt::detail {

/// Refuses one that is off the image's lattice or, as far as can be seen, empty within the image.
Placed place_mask(const SideImage& mask, Draft& draft);

/// Warns if it does not cover the image.
Placed place_operand(const SideImage& operand, Draft& draft);

/// Whether any voxel of a readable volume is 0 within the image.
bool has_zero(const Placed& placed, Index3 image);

/// The least box that holds a mask's voxels within the image. It is readable, or tells its bounds.
Box bounds_of(const SideImage& mask, Draft& draft);

/// Calls `use(kernel)`, with the kernel resampled to the image's spacing or else with a warning if
/// it should be. A fault in a file's kernel is that file's.
recipes::Step with_kernel(const KernelImage& kernel, const recipes::Grid& grid, bool resample,
                          const std::function<recipes::Step(const Kernel&)>& use);

/// Of a field whose values have this range. Refuses it unless they are all finite.
double longest_component(const ValueRange& range, const Place& place);

/// Whether the voxels of the image are still at those of the original.
bool keeps_lattice(const Draft& draft);

}  // namespace volfilt::detail
