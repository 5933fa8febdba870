#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>
#include <type_traits>

namespace volfilt {

/// The last two only store values: arithmetic on them is in float32. C++17 has no type for them, so
/// make their views with `View::packed`.
// clang-format off
enum class VoxelType {
  UInt8, Int8, UInt16, Int16, UInt32, Int32, UInt64, Int64, Float32, Float64, Float16, BFloat16
};
// clang-format on

/// Whether `T` has a `VoxelType`.
template <class T>
inline constexpr bool is_voxel_v = std::is_same_v<T, float> || std::is_same_v<T, double> ||
                                   (std::is_integral_v<T> && !std::is_same_v<T, bool> &&
                                    sizeof(T) <= 8);

template <class T>
constexpr VoxelType voxel_type_of() {
  static_assert(is_voxel_v<T>, "voxels are integers, float or double");
  if (std::is_floating_point_v<T>) return sizeof(T) == 4 ? VoxelType::Float32 : VoxelType::Float64;
  if (sizeof(T) == 1) return std::is_signed_v<T> ? VoxelType::Int8 : VoxelType::UInt8;
  if (sizeof(T) == 2) return std::is_signed_v<T> ? VoxelType::Int16 : VoxelType::UInt16;
  if (sizeof(T) == 4) return std::is_signed_v<T> ? VoxelType::Int32 : VoxelType::UInt32;
  return std::is_signed_v<T> ? VoxelType::Int64 : VoxelType::UInt64;
}

/// Calls `visitor` with a zero of the C++ type that `type` names. A real type of 16 bits comes as
/// its bits, in a `std::uint16_t`.
template <class Visitor>
constexpr decltype(auto) visit_type(VoxelType type, Visitor&& visitor) {
  // clang-format off
  switch (type) {
    case VoxelType::UInt8:   return visitor(std::uint8_t{});
    case VoxelType::Int8:    return visitor(std::int8_t{});
    case VoxelType::Float16:
    case VoxelType::BFloat16:
    case VoxelType::UInt16:  return visitor(std::uint16_t{});
    case VoxelType::Int16:   return visitor(std::int16_t{});
    case VoxelType::UInt32:  return visitor(std::uint32_t{});
    case VoxelType::Int32:   return visitor(std::int32_t{});
    case VoxelType::UInt64:  return visitor(std::uint64_t{});
    case VoxelType::Int64:   return visitor(std::int64_t{});
    case VoxelType::Float32: return visitor(float{});
    case VoxelType::Float64: break;
  }
  // clang-format on
  return visitor(double{});
}

/// `visit_type` for a type that is known to be float32 or float64.
template <class Visitor>
constexpr decltype(auto) visit_real_type(VoxelType type, Visitor&& visitor) {
  return type == VoxelType::Float32 ? visitor(float{}) : visitor(double{});
}

/// The bytes in one voxel.
constexpr std::int64_t size_of(VoxelType type) {
  return visit_type(type, [](auto zero) { return std::int64_t{sizeof(zero)}; });
}

constexpr bool is_integer(VoxelType type) {
  return type < VoxelType::Float32;
}

/// Whether it is float16 or bfloat16.
constexpr bool is_half(VoxelType type) {
  return type > VoxelType::Float64;
}

/// The type in which a filter computes: float32 if that holds every value of both types.
constexpr VoxelType arithmetic_type(VoxelType input, VoxelType output) {
  const auto fits = [](VoxelType type) { return type == VoxelType::Float32 || size_of(type) <= 2; };
  return fits(input) && fits(output) ? VoxelType::Float32 : VoxelType::Float64;
}

/// The type in which a filter selects values of `type`: a real one, if that holds them all.
constexpr VoxelType selection_type(VoxelType type) {
  return is_integer(type) && size_of(type) == 8 ? type : arithmetic_type(type, type);
}

/// `visit_type` for a type that `selection_type` gives.
template <class Visitor>
constexpr decltype(auto) visit_selection_type(VoxelType type, Visitor&& visitor) {
  if (type == VoxelType::Int64) return visitor(std::int64_t{});
  if (type == VoxelType::UInt64) return visitor(std::uint64_t{});
  return visit_real_type(type, visitor);
}

/// "uint8", "int16", "float32" and so on.
std::string_view to_string(VoxelType type);

/// The inverse of `to_string`. Throws `InvalidArgument`, listing the names.
VoxelType parse_voxel_type(std::string_view name);

}  // namespace volfilt
