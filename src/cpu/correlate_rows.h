#pragma once

#include <cstdint>

#include "cpu/stencil.h"

namespace volfilt::cpu {

/// The rows that `correlate_rows` reads and writes. They come as tables of pointers, so a boundary
/// rule or a ring of slices moves no voxels. Any alignment will do.
template <class T>
struct Rows {
  const T* const* input = nullptr;
  T* const* output = nullptr;
  std::int64_t count = 0;  ///< Output rows.
  std::int64_t width = 0;  ///< Voxels in an output row.
  /// Null, or for each output row, `width` voxels to fetch into the cache while it is made.
  const T* const* upcoming = nullptr;
  std::int64_t slice_stride = 0;  ///< Entries of `input` from one z of the stencil to the next.
};

/// `output[row][x] = sum of weight(i, j, k) * input[row + j + k * slice_stride][x + i]`.
/// All the arithmetic of the linear filters is here.
void correlate_rows(const Stencil<float>& stencil, const Rows<float>& rows);
void correlate_rows(const Stencil<double>& stencil, const Rows<double>& rows);

/// `correlate_rows` is fastest on a multiple of this many rows.
std::int64_t rows_at_once();

}  // namespace volfilt::cpu
