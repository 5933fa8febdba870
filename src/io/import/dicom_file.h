#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/formats.h"

// Single DICOM files, through GDCM. No attribute that describes the patient is ever read.
namespace volfilt::io::import {

/// The stored values that mark pixels as outside the image.
struct Padding {
  double lowest;
  double highest;
};

/// One image plane. Lengths are in mm, and coordinates are LPS.
struct Slice {
  std::string path;
  std::int64_t frame = 0;  ///< Within a multi-frame file.
  std::string series;

  std::int64_t columns = 0;
  std::int64_t rows = 0;
  VoxelType type = VoxelType::Int16;
  Scaling scaling;
  std::optional<Padding> padding;
  std::vector<std::string> warnings;  ///< They name no file, since the slices mostly share them.

  std::array<Vector3, 2> steps{};   ///< To the next column, and to the next row.
  std::optional<Vector3> position;  ///< Unset if the file gives no position or no orientation.
  double thickness = 1;
};

/// None if the file is DICOM but no image, such as a report or a DICOMDIR.
std::vector<Slice> read_slices(const std::string& path);

/// The decoded pixels of all the file's frames, each widened from its stored bits to its type.
std::vector<char> read_pixels(const std::string& path);

}  // namespace volfilt::io::import
