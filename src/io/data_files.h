#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/formats.h"

namespace volfilt::io {

/// The `bytes` of voxels in a file, whose data begin at `start`.
using OpenVoxels = std::function<std::unique_ptr<ByteSource>(
    const std::string& path, std::int64_t start, std::int64_t bytes)>;

/// The files that a header points to, end to end, taking `bytes_each` from each. All are checked at
/// once, one is open at a time, and an error names the file.
std::unique_ptr<ByteSource> data_files(std::vector<std::string> paths, std::int64_t bytes_each,
                                       OpenVoxels open);

/// Sets `volume.voxels` to an equal share from each of `paths`, or if there are none to what
/// follows the header. If their length is exact, `fields` names what to check where they hold too
/// much.
void take_voxels(StoredVolume& volume, const std::vector<std::string>& paths,
                 std::int64_t header_end, const OpenVoxels& open, const std::string& fields);

}  // namespace volfilt::io
