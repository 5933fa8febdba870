#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/affine.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io {

namespace nifti {
struct Header;
}

/// All that a file says about its voxels. A writer takes what a reader gave, with another `type`.
struct VolumeInfo {
  Index3 size;                  ///< Of one frame.
  std::int64_t frames = 1;      ///< Time points.
  std::int64_t components = 1;  ///< Of each voxel. Only a displacement field has more.
  int dimensions = 3;           ///< The axes that the file declares, time included.

  VoxelType type = VoxelType::Float32;  ///< In memory: the stored type, unless the file scales it.
  VoxelType stored_type = VoxelType::Float32;
  bool holds_labels = false;  ///< The header says that values name regions.

  AffineMap affine;           ///< From a voxel's index to its centre, in RAS and mm.
  bool oriented = true;       ///< If not, only the spacing of `affine` comes from the file.
  double frame_interval = 0;  ///< In seconds, or 0 if unknown.
  double first_frame_time = 0;

  std::string format;              ///< Such as "NIfTI-1".
  std::vector<std::string> files;  ///< The header's file, then any that hold only voxels.

  /// The header of a NIfTI input. A NIfTI output takes its geometry and timing from here, as they
  /// were stored, so whoever changes those above resets this.
  std::shared_ptr<const nifti::Header> nifti_header;
};

}  // namespace volfilt::io
