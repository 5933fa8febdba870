#pragma once

#include <limits>

#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// The primitive for exact Euclidean distances, on an input of any integer type. It finds their
/// squares in float32, axis by axis. Its output has the input's box.
struct Distances {
  enum class Gives {
    ToNonzero,  ///< In float32, times `unit`. Infinity if there is no such voxel.
    ToZero,
    Grown,   ///< The nearest nonzero value within `limit`, or 0. On a tie, the one of smaller bits.
    Shrunk,  ///< 0 where another value lies within `limit`, and else the voxel's own.
  };

  static constexpr float kNone = std::numeric_limits<float>::infinity();

  Gives gives;
  std::array<float, 3> steps;  ///< Along each axis. Where they are 1, every square is exact.
  float unit = 1;
  float squared_limit = kNone;  ///< A distance beyond it may come out as any value beyond it.

  /// The `steps` under which an ellipsoid is a ball, whose radius is `longest_of` its semi-axes.
  static std::array<float, 3> steps_for(const PerAxis& semi_axes);
  static double longest_of(const PerAxis& semi_axes);

  constexpr bool gives_labels() const { return gives >= Gives::Grown; }

  constexpr float squared(int voxels, int axis) const {
    const float length = static_cast<float>(voxels) * steps[axis];
    return length * length;
  }

  /// Whether a sweep along a row measures from this voxel. It has just left `previous`.
  template <class Bits>
  constexpr bool is_mark(Bits voxel, Bits previous) const {
    return gives == Gives::Shrunk ? voxel != previous : (voxel == 0) == (gives == Gives::ToZero);
  }

  /// For a voxel that a sweep reaches this far past a mark.
  constexpr float squared_past_mark(int voxels) const {
    const float result = squared(gives == Gives::Shrunk ? voxels + 1 : voxels, 0);
    return result <= squared_limit ? result : kNone;
  }

  /// `label` is the nearest if it grows, and the voxel's own if it shrinks.
  template <class Bits>
  constexpr Bits final_label(float squared_distance, Bits label) const {
    return (squared_distance <= squared_limit) == (gives == Gives::Grown) ? label : 0;
  }
};

/// The distance in mm to the nearest nonzero voxel, to the nearest zero, or their difference.
struct DistanceMap {
  enum class Side { Outside, Inside, Signed };

  Side side;
  Spacing spacing;
  VoxelType type;  ///< Of the mask.

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

/// Grows each label into the background, or shrinks it from all else, by an ellipsoid.
struct Margin {
  PerAxis semi_axes;  ///< In voxels.
  bool shrinks;
  VoxelType type;  ///< Of the labels.

  void validate() const;
  Reach reach() const;
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

}  // namespace volfilt::detail
