#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "volfilt/geometry.h"
#include "volfilt/voxel_type.h"

namespace volfilt {

/// Voxels in memory that someone else owns, and where they lie in the volume.
///
///     std::vector<float> voxels(181 * 217 * 181);
///     View volume = view_of(voxels.data(), {181, 217, 181});
///     View slice = volume.cropped({{0, 0, 90}, {181, 217, 1}});
template <class Void>
struct BasicView {
  template <class T>
  using Pointer = std::conditional_t<std::is_const_v<Void>, const T*, T*>;

  Void* data = nullptr;  ///< The voxel at `box.begin`.
  VoxelType type = VoxelType::Float32;
  Box box;
  std::int64_t row_pitch = 0;    ///< Voxels from one y to the next.
  std::int64_t slice_pitch = 0;  ///< Voxels from one z to the next.

  /// A run takes a view of several frames as a batch, and filters each frame by itself.
  std::int64_t frames = 1;
  std::int64_t frame_pitch = 0;  ///< Voxels from one frame to the next.

  /// A view with no gaps between its rows.
  static constexpr BasicView packed(Void* data, VoxelType type, const Box& box) {
    return {data, type, box, box.size.x, box.size.x * box.size.y};
  }

  template <class Other, class = std::enable_if_t<std::is_same_v<Other, const Void>>>
  constexpr operator BasicView<Other>() const {
    return {data, type, box, row_pitch, slice_pitch, frames, frame_pitch};
  }

  /// Voxels from `data` to `position`, which is in the same coordinates as `box`.
  constexpr std::int64_t offset_of(Index3 position) const {
    const Index3 step = position - box.begin;
    return step.x + step.y * row_pitch + step.z * slice_pitch;
  }

  /// The voxel at `position`. `T` must be the view's type.
  template <class T>
  constexpr Pointer<T> at(Index3 position) const {
    return static_cast<Pointer<T>>(data) + offset_of(position);
  }

  constexpr Void* address_of(Index3 position) const {
    return static_cast<Pointer<std::byte>>(data) + offset_of(position) * size_of(type);
  }

  /// The part of this view that `part` covers. `box` must contain it.
  constexpr BasicView cropped(const Box& part) const {
    return {address_of(part.begin), type, part, row_pitch, slice_pitch, frames, frame_pitch};
  }

  /// The same memory, placed so that its first voxel is at `begin`.
  constexpr BasicView moved_to(Index3 begin) const {
    return {data, type, {begin, box.size}, row_pitch, slice_pitch, frames, frame_pitch};
  }

  /// The same memory, with y and z exchanged.
  constexpr BasicView turned() const {
    return {data, type, box.turned(), slice_pitch, row_pitch, frames, frame_pitch};
  }

  /// This view as the first of `count` frames that lie `pitch` voxels apart.
  constexpr BasicView stacked(std::int64_t count, std::int64_t pitch) const {
    return {data, type, box, row_pitch, slice_pitch, count, pitch};
  }

  constexpr BasicView frame(std::int64_t index) const {
    return {static_cast<Pointer<std::byte>>(data) + index * frame_pitch * size_of(type), type, box,
            row_pitch, slice_pitch};
  }

  constexpr bool is_packed() const {
    return (box.size.y == 1 || row_pitch == box.size.x) &&
           (box.size.z == 1 || slice_pitch == box.size.x * box.size.y);
  }

  /// The bytes in a frame's voxels, gaps aside.
  constexpr std::int64_t bytes() const { return box.voxels() * size_of(type); }
};

using View = BasicView<void>;
using ConstView = BasicView<const void>;

/// A packed volume of `size` voxels that starts at index zero.
template <class T>
constexpr auto view_of(T* voxels, Index3 size) {
  using Result = std::conditional_t<std::is_const_v<T>, ConstView, View>;
  return Result::packed(voxels, voxel_type_of<std::remove_const_t<T>>(), {{}, size});
}

}  // namespace volfilt
