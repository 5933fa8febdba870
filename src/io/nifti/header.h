#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "io/byte_source.h"
#include "volfilt/geometry.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io::nifti {

enum class Version { Analyze, Nifti1, Nifti2 };

struct Extension {
  std::int32_t code = 0;
  std::string content;
};

/// The fields of NIfTI-1 and NIfTI-2 under the standard's names, each wide enough for both.
struct Header {
  Version version = Version::Nifti1;
  bool big_endian = false;
  bool pair = false;  ///< The voxels are in a file of their own.

  std::array<std::int64_t, 8> dim = {};
  std::array<double, 8> pixdim = {1, 1, 1, 1, 1, 1, 1, 1};
  std::int64_t datatype = 0;
  std::int64_t bitpix = 0;
  double vox_offset = 0;
  double scl_slope = 1;
  double scl_inter = 0;
  std::int64_t xyzt_units = 0;
  double toffset = 0;

  std::int64_t qform_code = 0;
  std::int64_t sform_code = 0;
  std::array<double, 3> quatern = {};
  std::array<double, 3> qoffset = {};
  std::array<double, 12> srow = {};
  std::array<std::int64_t, 3> spm_origin = {};  ///< In Analyze only: a voxel, counted from 1.

  std::int64_t dim_info = 0;
  std::int64_t slice_code = 0;
  std::int64_t slice_start = 0;
  std::int64_t slice_end = 0;
  double slice_duration = 0;

  std::int64_t intent_code = 0;
  std::array<double, 3> intent_p = {};
  std::array<char, 16> intent_name = {};
  std::array<char, 80> descrip = {};
  std::array<char, 24> aux_file = {};

  std::vector<Extension> extensions;

  /// The bytes before the extensions' flag.
  std::int64_t size() const { return version == Version::Nifti2 ? 540 : 348; }

  /// The voxels along x, y and z.
  Index3 grid_size() const { return {dim[1], dim[0] > 1 ? dim[2] : 1, dim[0] > 2 ? dim[3] : 1}; }

  bool holds_labels() const { return intent_code == 1002 || intent_code == 1003; }

  /// Throws for colour, complex and unknown types.
  VoxelType voxel_type() const;
  void set_voxel_type(VoxelType type);
};

/// Reads `size()` bytes, of any version and byte order.
Header read_header(ByteSource& source);

/// All of a little-endian single file that comes before the voxels. It sets `vox_offset` itself.
std::string encode(Header header);

}  // namespace volfilt::io::nifti
