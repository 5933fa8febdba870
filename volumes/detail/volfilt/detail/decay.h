#pragma once

#include <cmath>
#include <cstdint>
#include <limits>
#include <type_traits>

namespace volfilt::detail {

/// exp(-x) for x of 0 or more. On the host it is plain arithmetic, which compilers vectorise where
/// a call to the library would stop them. It bottoms out just above the smallest normal number.
template <class T>
constexpr T decay(T x) {
#ifdef __CUDA_ARCH__
  return std::exp(-x);
#else
  constexpr bool single = std::is_same_v<T, float>;
  using Bits = std::conditional_t<single, std::uint32_t, std::uint64_t>;
  constexpr int kMantissaBits = std::numeric_limits<T>::digits - 1;
  constexpr T kLimit = single ? 86 : 700;

  // exp(-x) = 2^n exp(r), with r within ln 2 / 2. Adding `kShifter` leaves n in the lowest bits.
  constexpr T kShifter = T(1.5) * static_cast<T>(Bits{1} << kMantissaBits);
  x = x > kLimit ? kLimit : x;
  const T shifted = kShifter - x * T(1.4426950408889634);
  const T n = shifted - kShifter;
  const T r = (-x - n * T(0.693359375)) + n * T(2.1219444005469058e-4);

  T series = 1;
  for (int term = single ? 7 : 12; term > 0; --term)
    series = 1 + series * (r * (T(1) / static_cast<T>(term)));
  const Bits exponent =
      __builtin_bit_cast(Bits, shifted) + std::numeric_limits<T>::max_exponent - 1;
  return series * __builtin_bit_cast(T, static_cast<Bits>(exponent << kMantissaBits));
#endif
}

}  // namespace volfilt::detail
