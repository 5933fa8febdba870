#pragma once

#include <cstdint>

#include "volfilt/detail/half.h"

// Functions in plain arithmetic. Where multiplies and adds are not fused, the host and the device
// give the same bits, which their libraries do not.
namespace volfilt::detail::plain {

// The first has few bits, so its multiples are exact.
inline constexpr float kLn2High = 0.693359375F;
inline constexpr float kLn2Low = -2.12194440e-4F;

/// It stays within the normal numbers.
VOLFILT_ANYWHERE inline float exp(float x) {
  constexpr float kLimit = 86;
  constexpr float kShifter = 0x1.8p23F;  // Adding it leaves a whole number in the lowest bits.
  x = x > -kLimit ? x : -kLimit;
  x = x < kLimit ? x : kLimit;
  const float shifted = x * 1.44269504F + kShifter;
  const float n = shifted - kShifter;
  const float r = (x - n * kLn2High) - n * kLn2Low;
  const float tail = 1.0F / 24 + r * (1.0F / 120 + r * (1.0F / 720 + r * (1.0F / 5040)));
  const float series = 1 + r * (1 + r * (0.5F + r * (1.0F / 6 + r * tail)));
  return series * bit_cast<float>((bit_cast<std::uint32_t>(shifted) + 127) << 23);
}

/// Of a positive normal number.
VOLFILT_ANYWHERE inline float log(float x) {
  constexpr std::int32_t kRootOfHalf = 0x3f3504f3;
  const std::int32_t above = bit_cast<std::int32_t>(x) - kRootOfHalf;
  const auto n = static_cast<float>(above >> 23);
  const auto mantissa = bit_cast<float>((above & 0x7fffff) + kRootOfHalf);
  const float s = (mantissa - 1) / (mantissa + 1);
  const float q = s * s;
  const float series = 2 * s * (1 + q * (1.0F / 3 + q * (0.2F + q * (1.0F / 7 + q * (1.0F / 9)))));
  return n * kLn2High + (series + n * kLn2Low);
}

struct alignas(16) Complex {
  double re;
  double im;
};

/// exp(-i pi share), for a share from 0 to 1.
constexpr Complex half_turn(double share) {
  const double angle = (share - 0.5) * 3.141592653589793;
  double sine = 1;
  double cosine = 1;
  for (int term = 24; term > 0; term -= 2) {
    sine = 1 - sine * angle * angle * (1.0 / (term * (term + 1)));
    cosine = 1 - cosine * angle * angle * (1.0 / (term * (term - 1)));
  }
  return {-angle * sine, -cosine};
}

}  // namespace volfilt::detail::plain
