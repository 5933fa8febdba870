#pragma once

#include <cstdint>

#include "cpu/row_buffer.h"
#include "volfilt/detail/recursion.h"

namespace volfilt::cpu {

/// The columns that `recurse_columns` filters at once.
template <class T>
inline constexpr std::int64_t kStripWidth = kVoxelsPerLine<T>;

/// `kStripWidth` columns side by side, aligned to a cache line.
template <class T>
struct Strip {
  T* voxels;
  std::int64_t pitch;
  std::int64_t length;
  std::int64_t first;  ///< The rows from `first` up to `last` are replaced by their outputs.
  std::int64_t last;
  T* scratch;  ///< For as many packed rows.
};

void recurse_columns(const detail::Recursion<float>& recursion, const Strip<float>& strip);
void recurse_columns(const detail::Recursion<double>& recursion, const Strip<double>& strip);

/// Rows in memory.
template <class T>
struct Matrix {
  T* voxels;
  std::int64_t pitch;

  T* operator[](std::int64_t row) const { return voxels + row * pitch; }
};

/// `from` has `rows` and `columns`.
void transpose(Matrix<const float> from, Matrix<float> to, std::int64_t rows, std::int64_t columns);
void transpose(Matrix<const double> from, Matrix<double> to, std::int64_t rows,
               std::int64_t columns);

}  // namespace volfilt::cpu
