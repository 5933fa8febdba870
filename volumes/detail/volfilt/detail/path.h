#pragma once

#include <array>
#include <cstdint>

#include "volfilt/affine_map.h"

// Where in its input a resampled voxel lies, for host and device. Positions are double: at an index
// of 500, float32 would move a sample by 3e-5 of a voxel, and an edge's value by as much of its
// height.
namespace volfilt::detail {

constexpr PerAxis point_at(Index3 voxel) {
  return {static_cast<double>(voxel.x), static_cast<double>(voxel.y), static_cast<double>(voxel.z)};
}

/// Some slices of a displacement field, where a primitive can read them.
struct FieldSlices {
  std::array<const void*, 3> components;  ///< The last is null in 2D.
  bool is_double;
  std::array<std::int64_t, 3> stride;
  int first_slice;
  PerAxis last;  ///< The index of the last voxel that is held.

  template <class F>
  constexpr std::array<F, 3> at(std::int64_t offset) const {
    const auto read = [&](int i) { return static_cast<const F*>(components[i])[offset]; };
    return {read(0), read(1), components[2] != nullptr ? read(2) : 0};
  }

  constexpr std::int64_t offset_of(Index3 voxel) const {
    return voxel.x * stride[0] + voxel.y * stride[1] + (voxel.z - first_slice) * stride[2];
  }

  /// Trilinear, with the index clamped. A vector of weight 0 is not read.
  template <class F>
  constexpr PerAxis interpolated(const PerAxis& index) const {
    Index3 corner;
    PerAxis share{};
    for (int axis = 0; axis < 3; ++axis) {
      const double first = axis == 2 ? first_slice : 0;
      const double inside = index[axis] > last[axis] ? last[axis]
                            : index[axis] > first    ? index[axis]
                                                     : first;
      const int below = static_cast<int>(inside);
      corner[axis] = below;
      share[axis] = inside - below;
    }
    const auto along = [&](int axis, std::int64_t offset, const auto& vector_at) {
      PerAxis a = vector_at(offset);
      const PerAxis b = vector_at(offset + (share[axis] > 0 ? stride[axis] : 0));
      for (int i = 0; i < 3; ++i) a[i] += share[axis] * (b[i] - a[i]);
      return a;
    };
    const auto voxel = [&](std::int64_t offset) {
      const std::array<F, 3> vector = at<F>(offset);
      return PerAxis{vector[0], vector[1], vector[2]};
    };
    const auto row = [&](std::int64_t offset) { return along(0, offset, voxel); };
    const auto plane = [&](std::int64_t offset) { return along(1, offset, row); };
    return along(2, offset_of(corner), plane);
  }
};

/// Takes a point p to `to_next(p) + to_offset(the field at to_field(p))`.
struct Bend {
  FieldSlices field;
  AffineMap to_field;
  AffineMap to_next;
  AffineMap to_offset;
  PerAxis low;   ///< From here
  PerAxis high;  ///< up to here among its indices the field applies. Elsewhere it is 0.

  template <class F>
  constexpr PerAxis moved(const PerAxis& point, const std::array<F, 3>& vector) const {
    return AffineMap{to_offset.rows, to_next(point)}({vector[0], vector[1], vector[2]});
  }

  constexpr PerAxis operator()(const PerAxis& point) const {
    const PerAxis index = to_field(point);
    for (int axis = 0; axis < 3; ++axis) {
      if (index[axis] < low[axis] || index[axis] >= high[axis]) return to_next(point);
    }
    return moved(point, field.is_double ? field.interpolated<double>(index)
                                        : field.interpolated<float>(index));
  }

  /// Whether these points, as indices, are voxels of the field, whose vectors need no
  /// interpolation.
  bool has_voxels_at(const Box& points) const {
    const PerAxis far = point_at(points.end() - Index3{1, 1, 1});
    return to_field.rows == AffineMap{}.rows && to_field.shift == PerAxis{} &&
           points.begin.x >= 0 && points.begin.y >= 0 && points.begin.z >= field.first_slice &&
           far[0] <= field.last[0] && far[1] <= field.last[1] && far[2] <= field.last[2];
  }
};

constexpr PerAxis through(const Bend* bends, int count, PerAxis point) {
  for (int i = 0; i < count; ++i) point = bends[i](point);
  return point;
}

}  // namespace volfilt::detail
