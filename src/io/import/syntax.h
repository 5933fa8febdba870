#pragma once

#include <string>

// A DICOM file's transfer syntax, and the ones that GDCM cannot parse as they are.
namespace volfilt::io::import {

struct Syntax {
  /// The codec that the pixels need and that no build has, or else empty.
  std::string missing_codec;
  bool is_htj2k = false;
  bool is_big_endian = false;

  /// The whole file in a syntax that GDCM parses, or empty if it is in one.
  std::string recoded;
};

Syntax syntax_of(const std::string& path);

}  // namespace volfilt::io::import
