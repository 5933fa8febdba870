#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "io/affine.h"
#include "volfilt/voxel_type.h"

namespace volfilt::io {

namespace nifti {
struct Header;
}

using KeyValues = std::vector<std::pair<std::string, std::string>>;

/// All that a file says about its voxels. A writer takes what a reader gave, with another `type`.
struct VolumeInfo {
  Index3 size;                  ///< Of one frame.
  std::int64_t frames = 1;      ///< Time points.
  std::int64_t components = 1;  ///< Of each voxel. Only a displacement field has more.
  int dimensions = 3;           ///< The axes that the file declares, time included.

  VoxelType type = VoxelType::Float32;  ///< In memory: the stored type, unless the file scales it.
  VoxelType stored_type = VoxelType::Float32;
  bool holds_labels = false;    ///< The header says that values name regions.
  bool has_new_scale = false;   ///< The values are no longer the statistic that a header may name.
  bool has_new_labels = false;  ///< The labels no longer have the numbers that `segments` name.
  bool has_moved = false;       ///< Its axes and slices are no longer those that were acquired.

  AffineMap affine;           ///< From a voxel's index to its centre, in RAS and mm.
  bool oriented = true;       ///< If not, only the spacing of `affine` comes from the file.
  double frame_interval = 0;  ///< In seconds, or 0 if unknown.
  double first_frame_time = 0;

  std::string format;              ///< Such as "NIfTI-1".
  std::vector<std::string> files;  ///< The header's file, then any that hold only voxels.

  /// The keys by which 3D Slicer names and colours the labels of an NRRD file, as stored.
  KeyValues segments;
  bool keeps_segments() const { return holds_labels && !has_new_labels && !has_new_scale; }

  /// It is DICOM that scales integers by whole numbers only, as a CT does.
  bool scales_to_whole = false;

  /// The header of a NIfTI input, as stored. A NIfTI output takes its geometry and timing from
  /// here, so whoever changes those above, other than by `regridded`, resets this.
  std::shared_ptr<const nifti::Header> nifti_header;

  /// Of another file, whose geometry it has taken.
  std::shared_ptr<const VolumeInfo> reference;
  AffineMap
      to_stored;  ///< From an index of this grid to one of the reference, or else of its own file.
};

/// `info.dimensions`, or more if the size or the frames need them.
int dimensions_to_declare(const VolumeInfo& info);

/// The same volume on a grid of `size`, whose indices `to_input` takes to those of `info`. Written
/// out, every voxel keeps its place in the patient. With no orientation, `affine` still follows, so
/// that it relates the grid to the stored one. Throws `InvalidArgument` for an empty or flat grid.
VolumeInfo regridded(VolumeInfo info, Index3 size, const AffineMap& to_input);

/// The same volume on the grid of another file, and in its space.
VolumeInfo on_grid_of(VolumeInfo info, const VolumeInfo& reference);

}  // namespace volfilt::io
