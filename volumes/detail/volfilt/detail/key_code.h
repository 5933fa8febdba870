#pragma once

#include <limits>

#include "volfilt/detail/voxel_bits.h"

// Filters that select work on keys: signed integers that rise as the values do. So one kernel
// serves several types, and NaN needs no care in it.
namespace volfilt::detail {

enum class Order { NanLast, NanFirst, ReversedNanFirst };

/// How the bits of a voxel become its key.
template <class Key>
struct KeyCode {
  Key negative_flip;  ///< The bits to flip if the sign bit is set.
  Key flip;           ///< The bits to flip after that.
  Key infinity;       ///< Any larger magnitude is NaN.
  Key nan;            ///< The key of NaN: the lowest or the highest.
};

/// A voxel that is narrower than the key fills its upper bits.
template <class Key>
KeyCode<Key> key_code(VoxelType type, Order order) {
  using Limits = std::numeric_limits<Key>;
  const bool is_unsigned = is_integer(type) && visit_type(type, [](auto zero) {
                             return std::is_unsigned_v<decltype(zero)>;
                           });
  const Key flip = is_unsigned ? Limits::min() : Key{0};
  return {is_integer(type) ? Key{0} : Limits::max(),
          order == Order::ReversedNanFirst ? static_cast<Key>(~flip) : flip,
          is_integer(type) ? Limits::max()
                           : static_cast<Key>(bits_of(std::numeric_limits<double>::infinity(), type)
                                              << 8 * (sizeof(Key) - size_of(type))),
          order == Order::NanLast ? Limits::max() : Limits::min()};
}

}  // namespace volfilt::detail
