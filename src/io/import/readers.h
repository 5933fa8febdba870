#pragma once

#include <string>

#include "io/import/stack.h"

// Inside volfilt-import.
namespace volfilt::io::import {

StoredVolume read_dicom(const std::string& path, const std::string& series);

/// Labels, or a frame for each segment if they overlap.
void read_segmentation(std::vector<Level> levels, StoredVolume& volume);

/// The sum of some values, and of their magnitudes.
struct Total {
  double sum = 0;
  double magnitude = 0;

  void add(const void* stored, VoxelType type, std::int64_t count, Scaling scaling);
};

/// Has dcm2niix put the files of a series in order. It must find `frames` volumes. If the totals of
/// the `levels` over all frames are known, so is the grid of `volume`, and this does nothing and
/// returns false unless dcm2niix agrees with both.
bool convert_series(const std::vector<DicomFile>& files, std::int64_t frames,
                    const std::vector<Total>& levels, StoredVolume& volume);

/// Tells the caller which file a library is about to parse, in case that ends this process.
void announce(const std::string& path);

}  // namespace volfilt::io::import
