#pragma once

#include <map>

#include "volfilt/detail/components.h"
#include "volfilt/detail/draft.h"

// What the steps for masks and labels share.
namespace volfilt::detail {

/// Makes the image a mask, if its type is real, and returns its type.
VoxelType take_mask(Draft& draft);

/// Makes the image labels, and returns their type. Real numbers become int32, and a run refuses any
/// that this would change.
VoxelType take_labels(Draft& draft);

/// For a step that measures lengths as if the axes were at right angles.
void warn_if_sheared(Draft& draft);

/// Throws `UnfitData` if the image has too many voxels to number.
void add_components(const Components& components, Draft& draft);

/// From 6, 18 or 26 neighbours. Throws `InvalidArgument`.
Connectivity connectivity_of(std::int64_t neighbours);

/// The labels' type grows if it cannot hold a new one.
void add_relabelling(const std::map<std::int64_t, std::int64_t>& changes, bool keeps_others,
                     Draft& draft);

}  // namespace volfilt::detail
