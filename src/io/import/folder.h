#pragma once

#include <string>
#include <vector>

#include "io/import/dicom_file.h"

namespace volfilt::io::import {

/// The files of one series, from a folder or a single file. With several, `wanted` picks one by
/// its number, description or UID. Throws if any of them has a fault.
std::vector<DicomFile> series_in(const std::string& path, const std::string& wanted,
                                 std::vector<std::string>& warnings);

}  // namespace volfilt::io::import
