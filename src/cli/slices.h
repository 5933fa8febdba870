#pragma once

#include <string>
#include <vector>

#include "io/volume_info.h"
#include "volfilt/view.h"

namespace volfilt::cli {

/// How one direction of a picture runs through a volume.
struct ScreenAxis {
  int axis = 0;           ///< The volume's.
  bool reversed = false;  ///< Whether the index falls as the picture goes right or down.
  int pixels = 1;
  std::string start;  ///< The side of the patient at each end, such as "R", or empty if unknown.
  std::string end;
};

/// A slice through the middle of a volume, in true proportions.
struct Slice {
  ScreenAxis across;
  ScreenAxis down;

  /// The picture, row by row. Where a pixel covers several voxels it holds their mean, or of
  /// labels the middle one.
  std::vector<double> sample(const ConstView& frame, bool holds_labels) const;
};

/// In mm. A single slice's thickness does not count.
double longest_side(const io::VolumeInfo& info);

/// The voxel planes nearest to axial, coronal and sagittal, turned as radiologists view them and
/// at the scale at which `field_of_view` mm fill a picture. A 2D image has only its own plane.
std::vector<Slice> standard_slices(const io::VolumeInfo& info, double field_of_view);

}  // namespace volfilt::cli
