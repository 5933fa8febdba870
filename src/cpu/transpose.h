#pragma once

#include <cstdint>

namespace volfilt::cpu {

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
