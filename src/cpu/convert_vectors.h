#pragma once

#include <cstdint>

#include "volfilt/voxel_type.h"

namespace volfilt::cpu {

/// Converts `count` neighbouring voxels and returns how many saturated.
using ConvertVoxels = std::int64_t (*)(const void* input, void* output, std::int64_t count);

/// A whole number of vectors in any instruction set.
inline constexpr std::int64_t kVectorVoxels = 16;

/// A conversion of multiples of `kVectorVoxels`, or null for a pair too rare to have one.
ConvertVoxels vector_conversion(VoxelType from, VoxelType to);

}  // namespace volfilt::cpu
