#pragma once

#include "volfilt/operations/common.h"

namespace volfilt {

/// A vector of float32 or float64 for each voxel of a grid whose indices start at 0.
struct VectorField {
  enum class Layout {
    Planar,       ///< One component's volume after the other's: `samples` is longer along z.
    Interleaved,  ///< One voxel's components after the other's: `samples` is longer along x.
  };

  SideVolume samples;
  Layout layout = Layout::Planar;
  int components = 3;  ///< With 2, the third is 0.

  Index3 size() const;
};

/// Each output voxel takes the input's value at a displaced position, as in `itk::WarpImageFilter`.
/// For the voxel with index i, that position is the continuous index
///
///     to_input(i) + to_offset(field at to_field(i))
///
/// The field is interpolated linearly, and clamped beyond its faces.
struct Warp {
  enum class Interpolation { Linear, Nearest };

  VectorField field;
  AffineMap to_input = {};
  AffineMap to_field = {};
  AffineMap to_offset = {};
  Interpolation interpolation = Interpolation::Linear;
  double outside = 0;  ///< The result where the position is over half a voxel beyond a face.

  /// Whether each output voxel lies on a voxel of the field with the same index.
  bool is_on_field_grid() const;

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

}  // namespace volfilt
