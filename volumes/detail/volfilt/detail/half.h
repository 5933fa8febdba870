#pragma once

#include <cstdint>
#include <cstring>

#include "volfilt/voxel_type.h"

#ifdef __CUDACC__
#define VOLFILT_ANYWHERE __host__ __device__
#else
#define VOLFILT_ANYWHERE
#endif

// The real types of 16 bits, for host and device. Conversions round to nearest, with ties to even.
// They select rather than branch, so that compilers vectorise them.
namespace volfilt::detail {

template <class To, class From>
VOLFILT_ANYWHERE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  std::memcpy(&to, &from, sizeof(to));
  return to;
}

struct Float16 {
  static constexpr std::uint16_t kInfinity = 0x7c00;
  std::uint16_t bits;

  VOLFILT_ANYWHERE static Float16 of(float value) {
#ifdef __CUDA_ARCH__
    Float16 result;
    asm("cvt.rn.f16.f32 %0, %1;" : "=h"(result.bits) : "f"(value));
    return result;
#else
    const auto wide = bit_cast<std::uint32_t>(value);
    const auto magnitude = static_cast<std::int32_t>(wide & 0x7fffffff);
    // Beside 0.5, float32 has the steps of a subnormal, so the addition rounds.
    const auto subnormal = bit_cast<std::int32_t>(bit_cast<float>(magnitude) + 0.5F) - 0x3f000000;
    const std::int32_t normal = (magnitude - (112 << 23) + 0xfff + (magnitude >> 13 & 1)) >> 13;
    const std::int32_t finite = magnitude < 113 << 23 ? subnormal : normal;
    const std::int32_t beyond = magnitude > 0x7f800000 ? 0x7e00 : kInfinity;
    return {static_cast<std::uint16_t>((magnitude < 143 << 23 ? finite : beyond) |
                                       (wide >> 16 & 0x8000))};
#endif
  }

  VOLFILT_ANYWHERE operator float() const {
#ifdef __CUDA_ARCH__
    float result;
    asm("cvt.f32.f16 %0, %1;" : "=f"(result) : "h"(bits));
    return result;
#else
    const std::uint32_t magnitude = bits & 0x7fffU;
    const std::uint32_t exponent_shift = magnitude >= kInfinity ? 224
                                         : magnitude < 0x400    ? 113
                                                                : 112;
    // A subnormal has no leading 1.
    const float value = bit_cast<float>((magnitude << 13) + (exponent_shift << 23)) -
                        (magnitude < 0x400 ? 0x1p-14F : 0);
    return (bits & 0x8000U) != 0 ? -value : value;
#endif
  }
};

/// The upper half of a float32.
struct BFloat16 {
  static constexpr std::uint16_t kInfinity = 0x7f80;
  std::uint16_t bits;

  VOLFILT_ANYWHERE static BFloat16 of(float value) {
    const auto wide = bit_cast<std::uint32_t>(value);
    const std::uint32_t rounded = wide + 0x7fff + (wide >> 16 & 1);
    return {static_cast<std::uint16_t>((wide & 0x7fffffff) > 0x7f800000 ? 0x7fc0 : rounded >> 16)};
  }

  VOLFILT_ANYWHERE operator float() const { return bit_cast<float>(std::uint32_t{bits} << 16); }
};

template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// `visit_type`, with the two types above in place of their bits.
template <class Visitor>
constexpr decltype(auto) visit_stored_type(VoxelType type, Visitor&& visitor) {
  if (type == VoxelType::Float16) return visitor(Float16{});
  if (type == VoxelType::BFloat16) return visitor(BFloat16{});
  return visit_type(type, visitor);
}

}  // namespace volfilt::detail
