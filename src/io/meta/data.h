#pragma once

#include "io/formats.h"
#include "io/meta/header.h"

namespace volfilt::io::meta {

/// Opens the voxels of a volume whose size, type and header file are known: after the header, in
/// one file, or in a list or pattern of files; raw, compressed or as text.
void open_voxels(const Header& header, StoredVolume& volume);

/// Whether `header_path` is a header whose one data file is `data_path`.
bool names_data_file(const std::string& header_path, const std::string& data_path);

}  // namespace volfilt::io::meta
