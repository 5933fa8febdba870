#pragma once

#include "io/formats.h"
#include "io/nrrd/header.h"

namespace volfilt::io::nrrd {

/// Sets the size, the frames or components, and the geometry. Returns how many values lie between
/// two of a voxel's frames or components in the file.
std::int64_t read_axes(const Header& header, Content content, StoredVolume& volume);

}  // namespace volfilt::io::nrrd
