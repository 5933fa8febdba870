#pragma once

#include <algorithm>
#include <cstdint>

#include "cpu/row_buffer.h"
#include "cpu/tiling.h"
#include "volfilt/detail/likeness.h"

namespace volfilt::cpu {

/// One thread's scratch for `PatchMeans`. All its planes have the same layout, with room for the
/// halo, so a step along x or y is a fixed distance and a loop runs over many rows as one.
template <class T>
class PatchTile {
 public:
  PatchTile(const detail::PatchMeans& op, Index3 largest)
      : op_(op),
        likeness_(op),
        halo_(op.halo()),
        pitch_(round_up(largest.x + 2 * halo_.x, kLine)),
        plane_(pitch_ * (largest.y + 2 * halo_.y) + 2 * margin()),
        compared_(zeroed(largest.z + 2 * halo_.z)),
        averaged_(zeroed(largest.z + 2 * halo_.z)),
        slopes_(zeroed(largest.z + 2 * op.noise_halo().z)),
        sums_(zeroed(2 * largest.z)),
        scratch_(zeroed(3 + 4 * op.patch_radius.z)) {}

  const detail::PatchMeans& op() const { return op_; }
  Index3 size() const { return box_.size; }
  std::int64_t pitch() const { return pitch_; }
  std::int64_t plane_pitch() const { return scratch_.pitch(); }

  // Each gives the row at the tile's first y, from the start of the halo. z counts from the tile.
  T* compared(std::int64_t z) const { return first_row(compared_, z + halo_.z); }
  T* averaged(std::int64_t z) const { return first_row(averaged_, z + halo_.z); }
  T* slopes(std::int64_t z) const { return first_row(slopes_, z + op_.noise_halo().z); }
  T* sums(std::int64_t z) const { return first_row(sums_, 2 * z); }
  T* weights(std::int64_t z) const { return first_row(sums_, 2 * z + 1); }
  /// There are enough for two box sums along z, and three more.
  T* spare_plane(std::int64_t plane) const { return first_row(scratch_, plane); }

  void load(const ConstView& input, const Box& box) {
    box_ = box;
    const Box all = box.grown(halo_);
    for (std::int64_t plane = 0; plane < all.size.z; ++plane) {
      std::fill_n(compared_[plane], plane_, Likeness::kMissing);
      averaged_.zero(plane);
    }
    for_each_row(all.clipped_to(input.box), [&](Index3 first, std::int64_t count) {
      const T* const values = input.at<T>(first);
      const std::int64_t z = first.z - box.begin.z;
      std::transform(values, values + count, op_.guide.at<T>(first), compared(z) + place_of(first),
                     [](T value, T guide) { return Likeness::compared(value, guide); });
      std::transform(values, values + count, averaged(z) + place_of(first),
                     [likeness = likeness_](T value) { return likeness.averaged(value); });
    });

    const Box centres = box.grown(op_.noise_halo());
    for (std::int64_t z = centres.begin.z; z < centres.end().z; ++z)
      std::fill_n(slopes_[z - centres.begin.z], plane_, likeness_.slope_at(0));
    for_each_row(centres.clipped_to(input.box), [&](Index3 first, std::int64_t count) {
      T* const to = slopes(first.z - box.begin.z) + place_of(first);
      for (std::int64_t x = 0; x < count; ++x) to[x] = likeness_.slope_at(noise_at(first, x));
    });
    for (std::int64_t plane = 0; plane < 2 * box.size.z; ++plane) sums_.zero(plane);
  }

  void store(const ConstView& input, const View& output) const {
    for_each_row(box_, [&](Index3 first, std::int64_t count) {
      const T* const own = input.at<T>(first);
      const T* const sum = sums(first.z - box_.begin.z) + place_of(first);
      const T* const weight = weights(first.z - box_.begin.z) + place_of(first);
      const std::uint8_t* const inside = mask_at(first);
      T* const to = output.at<T>(first);
      for (std::int64_t x = 0; x < count; ++x) {
        to[x] = inside == nullptr || inside[x] != 0
                    ? likeness_.restored(own[x], noise_at(first, x), sum[x], weight[x])
                    : own[x];
      }
    });
  }

  /// Whether the mask holds any of the voxels that were loaded.
  bool is_wanted() const {
    bool wanted = false;
    for_each_row(box_, [&](Index3 first, std::int64_t count) {
      const std::uint8_t* const inside = mask_at(first);
      wanted = wanted || inside == nullptr ||
               std::any_of(inside, inside + count, [](std::uint8_t voxel) { return voxel != 0; });
    });
    return wanted;
  }

 private:
  using Likeness = detail::Likeness<T>;
  static constexpr std::int64_t kLine = kVoxelsPerLine<T>;

  template <class Visitor>
  static void for_each_row(const Box& box, const Visitor& visit) {
    for (Index3 first = box.begin; first.z < box.end().z; ++first.z) {
      for (first.y = box.begin.y; first.y < box.end().y; ++first.y) visit(first, box.size.x);
    }
  }

  /// Steps along x pass the ends of a plane by this much at most.
  std::int64_t margin() const { return round_up(halo_.x, kLine); }

  RowBuffer<T> zeroed(std::int64_t planes) const {
    RowBuffer<T> buffer(plane_, planes);
    for (std::int64_t i = 0; i < planes; ++i) buffer.zero(i);
    return buffer;
  }

  T* first_row(const RowBuffer<T>& buffer, std::int64_t plane) const {
    return buffer[plane] + margin() + halo_.y * pitch_;
  }

  std::int64_t place_of(Index3 voxel) const {
    return (voxel.y - box_.begin.y) * pitch_ + voxel.x - box_.begin.x + halo_.x;
  }

  T noise_at(Index3 first, std::int64_t x) const {
    return op_.noise_map.data != nullptr ? op_.noise_map.at<T>(first)[x]
                                         : static_cast<T>(op_.noise);
  }

  const std::uint8_t* mask_at(Index3 first) const {
    return op_.mask.data != nullptr ? op_.mask.at<std::uint8_t>(first) : nullptr;
  }

  detail::PatchMeans op_;
  Likeness likeness_;
  Index3 halo_;
  std::int64_t pitch_;
  std::int64_t plane_;
  RowBuffer<T> compared_;
  RowBuffer<T> averaged_;
  RowBuffer<T> slopes_;
  RowBuffer<T> sums_;
  RowBuffer<T> scratch_;
  Box box_;
};

}  // namespace volfilt::cpu
