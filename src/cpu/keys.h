#pragma once

#include <cstdint>

#include "cpu/row_buffer.h"
#include "volfilt/detail/key_code.h"

// The CPU's keys are as wide as the voxels.
namespace volfilt::cpu {

using detail::key_code;
using detail::KeyCode;
using detail::Order;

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
