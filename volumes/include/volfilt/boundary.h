#pragma once

#include <string_view>

namespace volfilt {

/// What a filter reads beyond the faces of the volume `a b c d`.
enum class Boundary {
  Clamp,    ///< `a a | a b c d | d d`, ITK's zero-flux Neumann condition
  Zero,     ///< `0 0 | a b c d | 0 0`
  Wrap,     ///< `c d | a b c d | a b`
  Reflect,  ///< `b a | a b c d | d c`
  Mirror,   ///< `c b | a b c d | c b`
};

/// The index in [0, size) whose value stands at `index`, however far outside that is.
/// Negative where the value is zero.
template <class Int>
constexpr Int source_index(Int index, Int size, Boundary boundary) {
  if (index >= 0 && index < size) return index;
  if (boundary == Boundary::Clamp) return index < 0 ? 0 : size - 1;
  if (boundary == Boundary::Zero) return -1;
  if (size == 1) return 0;

  const Int period = boundary == Boundary::Wrap      ? size
                     : boundary == Boundary::Reflect ? 2 * size
                                                     : 2 * size - 2;
  Int phase = index % period;
  if (phase < 0) phase += period;
  if (phase < size) return phase;
  return boundary == Boundary::Reflect ? period - 1 - phase : period - phase;
}

/// "clamp", "zero", "wrap", "reflect" or "mirror".
std::string_view to_string(Boundary boundary);

/// The inverse of `to_string`. Throws `InvalidArgument`, listing the names.
Boundary parse_boundary(std::string_view name);

}  // namespace volfilt
