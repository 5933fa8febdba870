#pragma once

#include <cstdint>

#include "cpu/row_buffer.h"
#include "cpu/transpose.h"
#include "volfilt/detail/recursion.h"

namespace volfilt::cpu {

/// The columns that `recurse_columns` filters at once.
template <class T>
inline constexpr std::int64_t kStripWidth = kVoxelsPerLine<T>;

/// `kStripWidth` columns side by side, aligned to a cache line.
template <class T>
struct Strip {
  Matrix<T> rows;
  std::int64_t length;
  std::int64_t first;  ///< The rows from `first` up to `last` are replaced by their outputs.
  std::int64_t last;
  T* scratch;  ///< For as many packed rows.

  /// Each step fetches a cache line of these, so that memory works while the core does.
  Matrix<const T> next_input;  ///< `last` rows.
  Matrix<T> output;            ///< `last - first` rows.
};

void recurse_columns(const detail::Recursion<float>& recursion, const Strip<float>& strip);
void recurse_columns(const detail::Recursion<double>& recursion, const Strip<double>& strip);

}  // namespace volfilt::cpu
