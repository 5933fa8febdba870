#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "io/byte_source.h"
#include "io/compression.h"
#include "io/volume_info.h"

// What a file format provides. To add one, write its functions and list them in formats.cpp. They
// throw `Error` with the cause alone, since the caller adds the path.
namespace volfilt::io {

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the formats assume a little-endian host");

/// From a stored number to its value.
struct Scaling {
  double slope = 1;
  double intercept = 0;

  bool applies() const { return slope != 1 || intercept != 0; }
  double operator()(double stored) const { return stored * slope + intercept; }
  bool operator==(const Scaling& other) const {
    return slope == other.slope && intercept == other.intercept;
  }
  bool operator!=(const Scaling& other) const { return !(*this == other); }
};

/// An open file. `VolumeReader` swaps and scales the voxels, and sets `info.type`.
struct StoredVolume {
  VolumeInfo info;
  std::unique_ptr<ByteSource> voxels;  ///< Of `info.stored_type`: x innermost, then y, z and time.
  bool big_endian = false;
  Scaling scaling;
  std::vector<std::string> warnings;

  // Of a displacement field.
  bool interleaved = false;  ///< Components are innermost, not outermost.
  bool ras_vectors = false;  ///< Vectors are in RAS coordinates, not LPS.
};

/// What the caller expects each voxel to hold.
enum class Content { Scalars, Displacements };

/// A file that has its header and awaits its voxels.
class VolumeSink {
 public:
  virtual ~VolumeSink() = default;
  virtual void write(const void* voxels, std::int64_t bytes) = 0;
  virtual void commit() = 0;

  std::vector<std::string> warnings;
};

/// The bytes in all stored frames. Throws if a dimension is below 1 or the product is absurd.
std::int64_t stored_bytes(const VolumeInfo& info);

// These choose the format by the path's extension. A folder is DICOM, and `series`, if it is not
// empty, picks one of its series by number or description.
StoredVolume open_volume(const std::string& path, Content content, const std::string& series = {});
std::unique_ptr<VolumeSink> create_volume(const std::string& path, const VolumeInfo& info,
                                          std::optional<Compression> compression);

namespace nifti {
StoredVolume open(const std::string& path, Content content);
std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression);
}  // namespace nifti

namespace meta {
StoredVolume open(const std::string& path, Content content);
std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression);
}  // namespace meta

namespace nrrd {
StoredVolume open(const std::string& path, Content content);
std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression);
}  // namespace nrrd

namespace import {
StoredVolume open_dicom(const std::string& path, const std::string& series);
}  // namespace import

/// The end of DICOM's preamble and of the letters DICM that follow it.
inline constexpr std::size_t kDicomMagicEnd = 132;

/// Whether a file starts with DICOM's preamble. Its name need not show it.
bool has_dicom_magic(const std::string& path);

/// Old files lack the preamble, and start with an attribute of group 2 or 8.
bool may_be_dicom(const std::string& path);

}  // namespace volfilt::io
