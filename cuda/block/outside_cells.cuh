#pragma once

#include <algorithm>

#include "block/volumes.cuh"

// The cells of a tile that lie outside the volume, where the tensor copy engine leaves zeros.
namespace volfilt::gpu {

/// The part of a tile's rows, or of its columns, that lies outside the volume.
struct Overhang {
  int before;  ///< How many come before the volume.
  int inside;
  int count;

  /// For `length` coordinates from `start` on, along an axis of `size` voxels.
  __device__ Overhang(int start, int length, int size)
      : before(min(max(-start, 0), length)),
        inside(max(min(start + length, size) - max(start, 0), 0)),
        count(length - inside) {}

  /// The place in the tile of the `i`th.
  __device__ int operator[](int i) const { return i < before ? i : i + inside; }
};

/// Shares among the block the cells of a tile that the engine left as zeros, and that the boundary
/// rule fills. Calls `visit(column, row, x, y)`, where x and y are the source's voxel for the cell.
template <int Threads, class T, class Visitor>
__device__ void for_each_outside_cell(const Source<T>& source, int2 corner, int2 size,
                                      Visitor visit) {
  if (source.boundary == Boundary::Zero) return;
  const auto share = [&](int columns, auto column_at, int rows, auto row_at) {
    if (columns == 0 || rows == 0) return;
    const int across = min(columns, Threads);
    const int down = Threads / across;
    const int first_row = static_cast<int>(threadIdx.x) / across;
    if (first_row >= down) return;
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x) % across; i < columns; i += across) {
      const int x = source.column(corner.x + column_at(i));
#pragma unroll 1
      for (int j = first_row; j < rows; j += down) {
        visit(column_at(i), row_at(j), x, source.row(corner.y + row_at(j)));
      }
    }
  };
  const Overhang columns(corner.x, size.x, source.size.x);
  const Overhang rows(corner.y, size.y, source.size.y);
  share(
      size.x, [](int i) { return i; }, rows.count, [&](int j) { return rows[j]; });
  share(
      columns.count, [&](int i) { return columns[i]; }, rows.inside,
      [&](int j) { return rows.before + j; });
}

/// The most cells that `for_each_outside_cell` gives one thread.
constexpr int most_outside_cells(int threads, int2 size, int2 overhang) {
  const auto share = [&](int columns, int rows) {
    return divide_up(columns, threads) * divide_up(rows, std::max(threads / columns, 1));
  };
  return share(size.x, overhang.y) + share(overhang.x, size.y);
}

}  // namespace volfilt::gpu
