#pragma once

#include "io/formats.h"
#include "io/nrrd/header.h"

namespace volfilt::io::nrrd {

/// Sets `volume.voxels` to the values in the file's order, and adds any data files to its info.
void open_voxels(const Header& header, StoredVolume& volume);

bool names_data_file(const std::string& header_path, const std::string& data_path);

}  // namespace volfilt::io::nrrd
