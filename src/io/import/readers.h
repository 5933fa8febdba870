#pragma once

#include <string>

#include "io/formats.h"

// Inside volfilt-import.
namespace volfilt::io::import {

StoredVolume read_nrrd(const std::string& path);
StoredVolume read_dicom(const std::string& path);

/// Tells the caller which file a library is about to parse, in case that ends this process.
void announce(const std::string& path);

}  // namespace volfilt::io::import
