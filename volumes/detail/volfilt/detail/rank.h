#pragma once

#include <vector>

#include "volfilt/operations/selecting.h"

namespace volfilt::detail {

/// One of the values under a shape round each voxel, by its place in rising order. The faces are
/// clamped, and NaN sorts last. As a primitive it takes any type.
struct Rank {
  Morphology element;  ///< Only its radius, shape and semi-axes count.
  std::int64_t rank;   ///< From 0.

  /// If it has any, these offsets are the shape, and `element` is a box that holds them. They
  /// differ, and come in the order of memory. The rank is then neither the first nor the last.
  std::vector<Index3> footprint = {};

  static Rank under(std::vector<Index3> footprint, std::int64_t rank);

  /// In the shape.
  std::int64_t voxels() const;
  std::vector<Index3> offsets() const;

  /// The smallest box that holds the offsets.
  Box bounds() const;
  bool fills_bounds() const { return voxels() == bounds().voxels(); }

  void validate() const;
  Reach reach() const { return {element.radius}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
