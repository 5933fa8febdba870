#pragma once

#include <string>
#include <vector>

#include "io/import/dicom_file.h"

// Stacks slices into a volume, or says why they make none.
namespace volfilt::io::import {

/// The slices at one position.
using Level = std::vector<Slice>;

/// Along the slices' normal. Throws unless all are alike in size, type and orientation, and those
/// in one plane are at one position.
std::vector<Level> levels_of(std::vector<Slice> slices);

/// Sets the size and the geometry. Throws unless the levels are evenly spaced, but for any that
/// are empty.
void place_levels(const std::vector<Level>& levels, StoredVolume& volume);

Vector3 normal_of(const Slice& slice);

}  // namespace volfilt::io::import
