#pragma once

#include <string>

#include "io/import/stack.h"

// Inside volfilt-import.
namespace volfilt::io::import {

StoredVolume read_dicom(const std::string& path, const std::string& series);

/// Labels, or a frame for each segment if they overlap.
void read_segmentation(std::vector<Level> levels, StoredVolume& volume);

/// Time points or echoes: `levels` have a slice for each frame. Returns false if it has only put
/// them in order, and left the voxels to the caller.
bool read_frames(const std::vector<DicomFile>& files, std::vector<Level>& levels,
                 StoredVolume& volume);

void read_mosaics(const std::vector<DicomFile>& files, StoredVolume& volume);

/// Tells the caller which file a library is about to parse, in case that ends this process.
void announce(const std::string& path);

}  // namespace volfilt::io::import
