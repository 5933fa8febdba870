#pragma once

#include <optional>
#include <vector>

#include "volfilt/detail/task.h"

namespace volfilt::detail {

/// The least and the greatest continuous index along each axis.
struct Bounds {
  PerAxis low;
  PerAxis high;

  /// Of the centres of a box's voxels.
  static Bounds of(const Box& box) {
    return {point_at(box.begin), point_at(box.end() - Index3{1, 1, 1})};
  }

  Bounds mapped(const AffineMap& map) const;

  /// The voxels of `volume` within `radius` of them, or else the nearest. Never empty.
  Box voxels_within(int radius, const Box& volume) const;

  /// Whether they reach between a box's faces.
  bool meet(const Box& box) const;
};

/// The way from an index of the output to a continuous index of the input.
class Route {
 public:
  /// Takes a point p to `to_next(p) + to_offset(field at to_field(p))`.
  struct Displacement {
    VectorField field;
    AffineMap to_field;
    AffineMap to_next = {};
    AffineMap to_offset = {};
    bool ends_at_faces = true;           ///< If not, the nearest vector applies beyond them.
    std::optional<double> longest = {};  ///< No component of a vector is longer.
  };

  explicit Route(const AffineMap& start = {}) : straight_(start) {}

  Route& then(const AffineMap& map);
  Route& then(Displacement displacement);

  /// Takes out what only rounding has put in, so far as no voxel of an output of `size` moves by
  /// more than `tolerance` voxels. Then parallel grids are parallel, and a tie is one everywhere.
  void tidy(Index3 size, double tolerance);

  /// The route if every field were 0.
  const AffineMap& straight() const { return straight_; }
  const std::vector<Displacement>& displacements() const { return displacements_; }
  bool runs_along_axes() const { return displacements_.empty() && is_diagonal(straight_); }

  /// Whether every position is a whole number along this axis of the input.
  bool meets_voxels(int axis) const;

  /// Where a region leads. Unset if a displacement has no known limit.
  std::optional<Bounds> bounds(const Box& region) const;

  /// Enqueues the interpolation, with the slices of each field that the task's output needs.
  void sample(const Sampling& sampling, const Task& task, double fmas_per_voxel) const;

 private:
  AffineMap straight_;
  std::vector<Displacement> displacements_;
};

}  // namespace volfilt::detail
