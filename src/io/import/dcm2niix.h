#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/import/dicom_file.h"

// The order of a series' volumes is often in its vendor's private attributes, which dcm2niix knows.
namespace volfilt::io::import {

/// The sum of some values, and of their magnitudes.
struct Total {
  double sum = 0;
  double magnitude = 0;

  void add(const void* stored, VoxelType type, std::int64_t count, Scaling scaling);
};

struct Conversion {
  /// One of its files, such as an echo or the phase. It stays open once it is removed.
  struct Part {
    std::string name;             ///< Such as "e2_ph", or empty.
    std::optional<int> instance;  ///< The number of its first image.
    StoredVolume volume;
    std::vector<Total> planes;
  };

  std::vector<Part> parts;
  std::vector<std::string> warnings;
  std::string failure;  ///< Why it has no parts.
};

/// Throws only if dcm2niix cannot be run.
Conversion run_dcm2niix(const std::vector<DicomFile>& files);

}  // namespace volfilt::io::import
