#pragma once

#include <cstdint>
#include <cstring>

#include "volfilt/detail/convert_voxel.h"
#include "volfilt/voxel_type.h"

// For primitives that move voxels and never look at them, and so need one version for each size.
namespace volfilt::detail {

/// Calls `visitor` with a zero of the unsigned type that is as large as `type`.
template <class Visitor>
constexpr decltype(auto) visit_bits(VoxelType type, Visitor&& visitor) {
  if (size_of(type) == 1) return visitor(std::uint8_t{});
  if (size_of(type) == 2) return visitor(std::uint16_t{});
  if (size_of(type) == 4) return visitor(std::uint32_t{});
  return visitor(std::uint64_t{});
}

/// `value` converted to `type`, in the low bytes.
inline std::uint64_t bits_of(double value, VoxelType type) {
  return visit_stored_type(type, [&](auto zero) {
    const auto voxel = convert_voxel<decltype(zero)>(value).value;
    std::uint64_t bits = 0;
    std::memcpy(&bits, &voxel, sizeof(voxel));
    return bits;
  });
}

}  // namespace volfilt::detail
