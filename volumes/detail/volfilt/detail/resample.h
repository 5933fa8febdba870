#pragma once

#include "volfilt/detail/route.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Interpolates its input once, at the end of a route. It clamps the voxels that it reads.
struct Resample {
  Route route;
  Sampling sampling;
  Box volume;                 ///< Its input, which may be padded beyond the sampling's faces.
  Index3 size;                ///< Of its output.
  AffineMap to_grid;          ///< Where the output lies on the input's grid, whatever the route.
  bool fill_fits = true;      ///< Whether the input's type holds it.
  bool minds_labels = false;  ///< Whether nobody chose the interpolation.

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

/// Turns values into the coefficients of the cubic B-spline that passes through them. Its recursion
/// decays so fast that a few taps equal it, and those can be cut into slabs.
struct SplinePrefilter {
  std::array<bool, 3> axes;
  Boundary boundary;

  Separable taps_for(VoxelType type) const;

  void validate() const {}
  Reach reach() const { return taps_for(VoxelType::Float64).reach(); }
  std::string describe() const { return "cubic spline coefficients"; }
  Traits traits() const { return taps_for(VoxelType::Float32).traits(); }
  void enqueue(const Task& task) const { taps_for(task.input.type).enqueue(task); }
};

}  // namespace volfilt::detail
