#pragma once

#include <memory>

#include "io/byte_source.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io {

/// Numbers in text, as the bytes of voxels of `type`.
std::unique_ptr<ByteSource> parsed_text(std::unique_ptr<ByteSource> text, VoxelType type);

}  // namespace volfilt::io
