#pragma once

#include "block/thread_copy.cuh"

namespace volfilt::gpu {

/// The bytes from the start of a slice to the row that `y` reads. Negative for a row of zeros.
template <class T>
__device__ std::int64_t row_offset(const Source<T>& source, int y) {
  const int row = source.row(y);
  return row < 0 ? -std::int64_t{sizeof(Vector<T>)}
                 : row * source.row_pitch * std::int64_t{sizeof(T)};
}

/// Copies a range of columns of any rows of the source into shared memory, with the boundary rule
/// applied. Every thread of the block takes part.
///
/// Columns inside the volume go as vectors if the rows are aligned. The rest go singly.
template <class T, int Threads>
class ThreadLoader {
 public:
  /// The tile starts at column `x` and is `columns` wide, a multiple of the vector. Only the first
  /// `needed` columns are sure to be loaded.
  __device__ ThreadLoader(const Source<T>& source, int x, int columns, int needed, int pitch)
      : source_(source), x_(x), pitch_(pitch), rows_at_once_(Threads / (columns / kVector<T>)) {
    const int first = round_up(max(-x, 0), kVector<T>);
    const int last = min(columns, (source.size.x - x) / kVector<T> * kVector<T>);
    const bool any =
        first < last && rows_are_aligned(source.at(x, 0, 0), source.row_pitch, source.slice_pitch);
    vectors_begin_ = any ? first : 0;
    vectors_end_ = any ? last : 0;
    singles_ = vectors_begin_ + max(min(needed, columns) - vectors_end_, 0);

    vector_column_ = static_cast<int>(threadIdx.x % (columns / kVector<T>)) * kVector<T>;
    vector_row_ = static_cast<int>(threadIdx.x / (columns / kVector<T>));
    copies_vectors_ = vector_row_ < rows_at_once_ && vector_column_ >= vectors_begin_ &&
                      vector_column_ < vectors_end_;
  }

  __device__ bool has_vectors() const { return vectors_end_ > 0; }

  /// Starts to load `rows` rows of slice `z`, as one group of copies. `offset_of(r)` is the
  /// `row_offset` for row `r` of the tile. A thread asks for `Batch` of them at a time.
  template <int Batch, class RowOffset>
  __device__ void load(T* tile, int z, int rows, RowOffset offset_of) const {
    const int slice = source_.slice(z);
    const T* plane = source_.at(0, 0, slice);

    if (copies_vectors_) {
      copy_column<Vector<T>, Batch>(plane + (x_ + vector_column_), tile + vector_column_, slice < 0,
                                    vector_row_, rows_at_once_, rows, offset_of);
    }

    // Few singles take few lanes of each row, so that a warp covers several rows.
    const int lane_bits = singles_ <= 4 ? 2 : singles_ <= 8 ? 3 : singles_ <= 16 ? 4 : 5;
    const int thread = static_cast<int>(threadIdx.x);
#pragma unroll 1
    for (int i = thread & ((1 << lane_bits) - 1); i < singles_; i += 1 << lane_bits) {
      const int column = i < vectors_begin_ ? i : i - vectors_begin_ + vectors_end_;
      const int x = source_.column(x_ + column);
      copy_column<T, 1>(plane + x, tile + column, (x | slice) < 0, thread >> lane_bits,
                        Threads >> lane_bits, rows, offset_of);
    }
    commit_copies();
  }

 private:
  /// Copies one `Unit` of every `step`th row from `first` on.
  template <class Unit, int Batch, class RowOffset>
  __device__ void copy_column(const T* from, T* to, bool zeros, int first, int step, int rows,
                              RowOffset offset_of) const {
#pragma unroll 1
    for (; first < rows; first += Batch * step) {
      std::int64_t offsets[Batch];
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        if (first + i * step < rows) offsets[i] = offset_of(first + i * step);
      }
#pragma unroll
      for (int i = 0; i < Batch; ++i) {
        if (first + i * step >= rows) continue;
        copy_async<Unit>(reinterpret_cast<const char*>(from) + offsets[i],
                         to + (first + i * step) * pitch_, zeros || offsets[i] < 0);
      }
    }
  }

  const Source<T>& source_;
  int x_;
  int pitch_;
  int rows_at_once_;
  int vectors_begin_;
  int vectors_end_;
  int singles_;
  int vector_column_;
  int vector_row_;
  bool copies_vectors_;
};

}  // namespace volfilt::gpu
