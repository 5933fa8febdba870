#pragma once

#include <string>
#include <vector>

#include "io/import/dicom_file.h"

namespace volfilt::io::import {

/// Gives the pixels of slices, each widened from its stored bits to its type. It holds one file.
class PixelReader {
 public:
  /// They are valid until the next call.
  const char* pixels_of(const Slice& slice);

 private:
  std::string path_;
  std::vector<char> decoded_;
  std::vector<char> unpacked_;
};

}  // namespace volfilt::io::import
