#pragma once

#include "volfilt/operations/selecting.h"

namespace volfilt::detail {

/// One of the values under a shape round each voxel, by its place in rising order. The faces are
/// clamped, and NaN sorts last. As a primitive it takes any type.
struct Rank {
  Morphology element;  ///< Only its radius, shape and semi-axes count.
  std::int64_t rank;   ///< From 0.

  /// In the shape.
  std::int64_t voxels() const;

  void validate() const;
  Reach reach() const { return {element.radius}; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
