#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "io/formats.h"
#include "io/strings.h"
#include "volfilt/error.h"

// What a single DICOM file says of its images.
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
  /// Among the slices at its position: its echo and then its time, or in an enhanced file its
  /// indices.
  std::vector<double> order;
  bool is_enhanced = false;
  int instance_number = 0;
  int segment = 0;  ///< Of a segmentation that has frames for each.

  std::int64_t columns = 0;
  std::int64_t rows = 0;
  VoxelType type = VoxelType::Int16;
  bool is_binary = false;     ///< It is stored as one bit for each pixel.
  bool is_label_map = false;  ///< Its pixels are the numbers of segments.
  bool extends_sign = false;  ///< It is signed, and stores fewer bits than its type has.
  Scaling scaling;
  std::optional<Padding> padding;
  std::vector<std::string> warnings;  ///< They name no file, since the slices mostly share them.

  std::array<Vector3, 2> steps{};   ///< To the next column, and to the next row.
  std::optional<Vector3> position;  ///< Unset if the file gives no position or no orientation.
  bool oriented = true;             ///< If not, `position` only puts the slices in their order.
  double thickness = 1;
  double between = 0;  ///< From each slice to the next, if the file says.
};

struct DicomFile {
  /// A report, a structure set or a DICOMDIR holds nothing.
  enum class Holds { Nothing, Images, Mosaic, Dose, Segmentation };

  std::string path;
  Holds holds = Holds::Nothing;
  std::string instance = {};  ///< Its UID, as the next is.
  std::string series = {};
  std::string series_number = {};
  std::string description = {};

  std::vector<Slice> slices = {};
  std::string fault = {};  ///< Why it has no slices. It counts only if its series is wanted.
};

/// Throws if the file cannot be parsed.
DicomFile read_file(const std::string& path);

/// Does `work` on the file, and puts its name before any error.
template <class Work>
auto naming_slice(const std::string& path, const Work& work) {
  try {
    return work(path);
  } catch (const Error& error) {
    throw Error(name_of(path) + ": " + error.what());
  }
}

}  // namespace volfilt::io::import
