#pragma once

#include <string>

#include "volfilt/description.h"

/// The transform files of ITK and ANTs: text, and MATLAB's format 4.
namespace volfilt::io {

/// Whether the name is that of a transform file (.tfm, .txt, .mat, .h5, .hdf5, .xfm or .lta, in any
/// case), and not of a volume.
bool names_a_transform_file(const std::string& path);

/// In the order that a point passes through them. The content tells the format. Throws `FileError`.
Transforms read_transforms(const std::string& path);

}  // namespace volfilt::io
