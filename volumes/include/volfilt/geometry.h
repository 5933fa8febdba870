#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <string>

namespace volfilt {

/// A position or a size in voxels. Axis 0 is x, which is innermost in memory.
struct Index3 {
  std::int64_t x = 0;
  std::int64_t y = 0;
  std::int64_t z = 0;

  constexpr std::int64_t& operator[](int axis) { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr std::int64_t operator[](int axis) const { return axis == 0 ? x : axis == 1 ? y : z; }
  constexpr std::int64_t product() const { return x * y * z; }
};

constexpr Index3 operator+(Index3 a, Index3 b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
constexpr Index3 operator-(Index3 a, Index3 b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
constexpr bool operator==(Index3 a, Index3 b) {
  return a.x == b.x && a.y == b.y && a.z == b.z;
}
constexpr bool operator!=(Index3 a, Index3 b) {
  return !(a == b);
}

/// The voxels from `begin` up to, but not including, `begin + size`.
struct Box {
  Index3 begin;
  Index3 size;

  constexpr Index3 end() const { return begin + size; }
  constexpr bool empty() const { return size.x <= 0 || size.y <= 0 || size.z <= 0; }
  constexpr std::int64_t voxels() const { return empty() ? 0 : size.product(); }

  constexpr Box grown(Index3 margin) const { return {begin - margin, size + margin + margin}; }

  /// This box with `axis` running from `first` up to `last`.
  constexpr Box with_range(int axis, std::int64_t first, std::int64_t last) const {
    Box result = *this;
    result.begin[axis] = first;
    result.size[axis] = last - first;
    return result;
  }

  /// With y and z exchanged.
  constexpr Box turned() const { return {{begin.x, begin.z, begin.y}, {size.x, size.z, size.y}}; }

  constexpr Box clipped_to(const Box& limit) const {
    Box result = *this;
    for (int axis = 0; axis < 3; ++axis) {
      result = result.with_range(axis, std::max(begin[axis], limit.begin[axis]),
                                 std::min(end()[axis], limit.end()[axis]));
    }
    return result;
  }

  constexpr bool contains(const Box& other) const {
    return other.clipped_to(*this).size == other.size;
  }
};

constexpr bool operator==(const Box& a, const Box& b) {
  return a.begin == b.begin && a.size == b.size;
}
constexpr bool operator!=(const Box& a, const Box& b) {
  return !(a == b);
}

/// The distance between voxel centres along x, y and z, in mm.
using Spacing = std::array<double, 3>;

/// For example "181x217x181".
inline std::string to_string(Index3 size) {
  return std::to_string(size.x) + "x" + std::to_string(size.y) + "x" + std::to_string(size.z);
}

}  // namespace volfilt
