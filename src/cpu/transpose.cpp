#include "cpu/transpose.h"

#include <algorithm>

#include "cpu/unroll.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/transpose.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h comes first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace volfilt::cpu::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

/// Transposes as many rows as `D` has lanes.
template <class D, class T>
HWY_INLINE void transpose_square(D d, Matrix<const T> from, Matrix<T> to) {
  constexpr int side = hn::MaxLanes(D{});
  hn::Vec<D> rows[side];
  VOLFILT_UNROLL for (int i = 0; i < side; ++i) rows[i] = hn::LoadU(d, from[i]);
#if HWY_TARGET != HWY_SCALAR
  VOLFILT_UNROLL for (int mixed = 1; mixed < side; mixed *= 2) {
    hn::Vec<D> next[side];
    VOLFILT_UNROLL for (int i = 0; i < side; i += 2) {
      next[i] = hn::InterleaveLower(d, rows[i / 2], rows[(i + side) / 2]);
      next[i + 1] = hn::InterleaveUpper(d, rows[i / 2], rows[(i + side) / 2]);
    }
    VOLFILT_UNROLL for (int i = 0; i < side; ++i) rows[i] = next[i];
  }
#endif
  VOLFILT_UNROLL for (int i = 0; i < side; ++i) hn::StoreU(rows[i], d, to[i]);
}

template <class T>
void transpose_matrix(Matrix<const T> from, Matrix<T> to, std::int64_t rows, std::int64_t columns) {
  // Every target interleaves within 16 bytes.
  const hn::CappedTag<T, 16 / sizeof(T)> d;
  constexpr std::int64_t side = hn::MaxLanes(d);
  for (std::int64_t y = 0; y < rows; y += side) {
    std::int64_t x = 0;
    for (; y + side <= rows && x + side <= columns; x += side) {
      transpose_square(d, Matrix<const T>{from[y] + x, from.pitch}, Matrix<T>{to[x] + y, to.pitch});
    }
    for (; x < columns; ++x) {
      for (std::int64_t i = y; i < std::min(y + side, rows); ++i) to[x][i] = from[i][x];
    }
  }
}

void transpose_float32(Matrix<const float> from, Matrix<float> to, std::int64_t rows,
                       std::int64_t columns) {
  transpose_matrix(from, to, rows, columns);
}

void transpose_float64(Matrix<const double> from, Matrix<double> to, std::int64_t rows,
                       std::int64_t columns) {
  transpose_matrix(from, to, rows, columns);
}

}  // namespace
}  // namespace volfilt::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace volfilt::cpu {

HWY_EXPORT(transpose_float32);
HWY_EXPORT(transpose_float64);

void transpose(Matrix<const float> from, Matrix<float> to, std::int64_t rows,
               std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(transpose_float32)(from, to, rows, columns);
}

void transpose(Matrix<const double> from, Matrix<double> to, std::int64_t rows,
               std::int64_t columns) {
  HWY_DYNAMIC_DISPATCH(transpose_float64)(from, to, rows, columns);
}

}  // namespace volfilt::cpu
#endif
