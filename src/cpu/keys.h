#pragma once

#include <cstdint>
#include <limits>

#include "cpu/row_buffer.h"
#include "volfilt/detail/voxel_bits.h"

// Filters that select work on keys: signed integers, as wide as the voxels, that rise as the values
// do. So one kernel serves several types, and NaN needs no care in it.
namespace volfilt::cpu {

enum class Order { NanLast, NanFirst, ReversedNanFirst };

/// How the bits of a voxel become its key.
template <class Key>
struct KeyCode {
  Key negative_flip;  ///< The bits to flip if the sign bit is set.
  Key flip;           ///< The bits to flip after that.
  Key infinity;       ///< Any larger magnitude is NaN.
  Key nan;            ///< The key of NaN: the lowest or the highest.
};

template <class Key>
KeyCode<Key> key_code(VoxelType type, Order order) {
  using Limits = std::numeric_limits<Key>;
  const bool is_unsigned = is_integer(type) && visit_type(type, [](auto zero) {
                             return std::is_unsigned_v<decltype(zero)>;
                           });
  const Key flip = is_unsigned ? Limits::min() : Key{0};
  return {is_integer(type) ? Key{0} : Limits::max(),
          order == Order::ReversedNanFirst ? static_cast<Key>(~flip) : flip,
          is_integer(type)
              ? Limits::max()
              : static_cast<Key>(detail::bits_of(std::numeric_limits<double>::infinity(), type)),
          order == Order::NanLast ? Limits::max() : Limits::min()};
}

/// Calls `visitor` with the `KeyCode` of a type.
template <class Visitor>
void visit_key_code(VoxelType type, Order order, const Visitor& visitor) {
  detail::visit_bits(
      type, [&](auto bits) { visitor(key_code<std::make_signed_t<decltype(bits)>>(type, order)); });
}

/// Rows of zeros, with room for the vector that may overhang `width` keys.
template <class Key>
RowBuffer<Key> key_buffer(std::int64_t width, std::int64_t rows) {
  RowBuffer<Key> buffer(width + kVoxelsPerLine<Key>, rows);
  for (std::int64_t row = 0; row < rows; ++row) buffer.zero(row);
  return buffer;
}

}  // namespace volfilt::cpu
