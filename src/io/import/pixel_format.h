#pragma once

#include "io/import/attributes.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io::import {

/// How a file stores each pixel.
struct PixelFormat {
  /// Throws for colour, and for a width that is not a voxel's.
  explicit PixelFormat(const Attributes& attributes);

  const Attribute* data;
  VoxelType type = VoxelType::UInt8;
  int allocated;  ///< Bits.

  // Where the value lies among them.
  int count;
  int shift = 0;
};

}  // namespace volfilt::io::import
