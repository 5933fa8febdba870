#pragma once

#include "block/outside_cells.cuh"
#include "block/row_loader.cuh"
#include "block/tensor_copy.cuh"
#include "block/thread_loader.cuh"

namespace volfilt::gpu {

/// A block's tile of `Width` by `Height` outputs, with an apron of at least `Radius` all round.
template <class T, int Threads, int Width, int Height, int Radius, int Stages, bool Early = false>
struct StreamShape {
  static constexpr int kThreads = Threads;
  static constexpr int kStages = Stages;
  static constexpr bool kReleasesEarly = Early;
  static constexpr int kRadius = Radius;
  static constexpr int kApron = round_up(Radius, kVector<T>);  ///< Along x.
  static constexpr int kColumns = Width + 2 * kApron;
  static constexpr int kRows = Height + 2 * Radius;
  static constexpr int kPitch = staggered_pitch<T>(kColumns);
  static constexpr int kTileValues = round_up<int>(kPitch * kRows, 128 / sizeof(T));
  static constexpr int kTileBytes = Stages * kTileValues * sizeof(T);

  /// Where the tile for the outputs from `corner` on starts in the source.
  template <class Output>
  __device__ static int2 start(const Output& target, int3 corner) {
    return {target.origin.x + corner.x - kApron, target.origin.y + corner.y - Radius};
  }

  /// How much of that tile feeds outputs that are inside the target.
  template <class Output>
  __device__ static int2 needed(const Output& target, int3 corner) {
    return {min(Width, target.size.x - corner.x) + kApron + Radius,
            min(Height, target.size.y - corner.y) + 2 * Radius};
  }
};

/// One tile of slice after slice, arriving in shared memory a few slices ahead of their use, with
/// the boundary rule applied. Every thread of the block makes every call.
///
/// The constructor takes the block's first output, and the slices to stream as a range of z from
/// there. `next()` yields a tile that is valid until the next call. It is a barrier, which is what
/// lets the tile before be refilled. The stream takes the first `kSharedBytes` of shared memory.
///
/// With `kReleasesEarly`, a thread calls `release()` once it is done with a tile. `next()` then
/// waits only until all have done that, so warps need not keep in step. That needs Hopper.
template <class Input, class Shape>
class SliceStream : public Shape {
  using T = typename Input::Value;

 public:
  using Singles = RowLoader<T, Shape::kThreads, Shape::kColumns, Shape::kRows, Shape::kPitch>;
  static constexpr int kSharedBytes = Shape::kTileBytes + Shape::kRows * sizeof(std::int64_t) +
                                      Singles::kListedColumns * sizeof(int);
  static_assert(kSharedBytes % 16 == 0);
  static_assert(!Shape::kReleasesEarly || std::is_same_v<Input, HopperSource<T>>);

  __device__ SliceStream(const Source<T>& source, const Target<T>& target, int3 corner, int first,
                         int slices)
      : source_(source),
        loader_(source, Shape::start(target, corner).x, Shape::kColumns,
                Shape::needed(target, corner).x, Shape::kPitch),
        next_z_(target.origin.z + corner.z + first),
        end_z_(next_z_ + slices) {
    const int2 start = Shape::start(target, corner);
    for (int row = threadIdx.x; row < Shape::kRows; row += Shape::kThreads) {
      row_offsets()[row] = row_offset(source, start.y + row);
    }
    // A column that feeds no output is cleared, which costs less than to read it.
    for (int column = threadIdx.x; column < Singles::kListedColumns; column += Shape::kThreads) {
      columns()[column] =
          column < Shape::needed(target, corner).x ? source.column(start.x + column) : -1;
    }
    __syncthreads();
#pragma unroll 1
    for (int ahead = 1; ahead < Shape::kStages; ++ahead) request_slice();
    if constexpr (Shape::kReleasesEarly) release();
  }

  __device__ void release() {
    await_own_copies<Shape::kStages - 2>();
    gate_.arrive();
  }

  __device__ const T* next() {
    if constexpr (Shape::kReleasesEarly) {
      gate_.wait();
    } else {
      await_own_copies<Shape::kStages - 2>();
      __syncthreads();
    }
    request_slice();
    return tile(stage_);
  }

 private:
  // Only the wrap brings a `HopperSource` aligned rows, and vectors would cost it registers.
  static constexpr bool kMayLoadVectors = std::is_same_v<Input, Source<T>>;
  static constexpr int kVectorsPerThread =
      divide_up(Shape::kRows, Shape::kThreads / (Shape::kColumns / kVector<T>));

  __device__ static T* tile(int stage) {
    return shared_memory<T>() + stage * Shape::kTileValues;
  }
  __device__ static std::int64_t* row_offsets() {
    return reinterpret_cast<std::int64_t*>(tile(Shape::kStages));
  }

  __device__ static int* columns() {
    return reinterpret_cast<int*>(row_offsets() + Shape::kRows);
  }

  __device__ void request_slice() {
    if (next_z_ >= end_z_) {
      commit_copies();  // An empty group keeps the count that `next` waits on.
    } else if (kMayLoadVectors && loader_.has_vectors()) {
      loader_.template load<kVectorsPerThread>(tile(stage_), next_z_++, Shape::kRows,
                                               [](int row) { return row_offsets()[row]; });
    } else {
      Singles::load(source_, next_z_++, columns(), row_offsets(), tile(stage_));
    }
    stage_ = stage_ + 1 == Shape::kStages ? 0 : stage_ + 1;
  }

  const Source<T>& source_;
  ThreadLoader<T, Shape::kThreads> loader_;
  Gate<Shape::kThreads> gate_{0};
  int next_z_;
  int end_z_;
  int stage_ = 0;  // The one to fill next, which after `next` is the one being read.
};

/// Cells outside the volume are filled from within the tile, by a list made once. That serves every
/// rule but the wrap.
template <class T, class Shape>
class SliceStream<MappedSource<T>, Shape> : public Shape {
  /// An outside cell and the cell that fills it, in bytes from the start of a tile.
  struct alignas(4) Fill {
    std::uint16_t to;
    std::uint16_t from;
  };
  static_assert(Shape::kTileValues * sizeof(T) <= 1 << 16);
  static constexpr int kFillStep = Shape::kThreads * sizeof(Fill);
  static constexpr int kMostFills =
      most_outside_cells(Shape::kThreads, {Shape::kColumns, Shape::kRows},
                         {Shape::kApron + Shape::kRadius, 2 * Shape::kRadius});

 public:
  static constexpr int kSharedBytes = Shape::kTileBytes + kMostFills * kFillStep;

  __device__ SliceStream(const MappedSource<T>& source, const Target<T>& target, int3 corner,
                         int first, int slices)
      : source_(source),
        start_(Shape::start(target, corner)),
        next_z_(target.origin.z + corner.z + first),
        end_z_(next_z_ + slices) {
    for (int stage = 0; stage + 1 < Shape::kStages; ++stage) request_slice(stage);
    for_each_outside_cell<Shape::kThreads>(
        source, start_, Shape::needed(target, corner), [&](int column, int row, int x, int y) {
          last_fill_ += kFillStep;
          fill(last_fill_) = {place(column, row), place(x - start_.x, y - start_.y)};
        });
    has_fills_ = __syncthreads_or(last_fill_ >= 0) != 0;
    if constexpr (Shape::kReleasesEarly) release();
  }

  __device__ void release() {
    complete_next_tile();
    gate_.arrive();
  }

  __device__ const T* next() {
    if constexpr (Shape::kReleasesEarly) {
      gate_.wait();
    } else {
      complete_next_tile();
      __syncthreads();
    }
    T* const arrived = tile(stage_);
    request_slice(stage_ == 0 ? Shape::kStages - 1 : stage_ - 1);
    if (++stage_ == Shape::kStages) {
      stage_ = 0;
      parity_ ^= 1;
    }
    return arrived;
  }

 private:
  __device__ static T* tile(int stage) { return shared_memory<T>() + stage * Shape::kTileValues; }

  template <class Item>
  __device__ static Item& at_byte(T* start, int offset) {
    return *reinterpret_cast<Item*>(reinterpret_cast<char*>(start) + offset);
  }
  __device__ static Fill& fill(int offset) { return at_byte<Fill>(tile(Shape::kStages), offset); }
  __device__ static std::uint16_t place(int column, int row) {
    return static_cast<std::uint16_t>((row * Shape::kPitch + column) * sizeof(T));
  }

  /// Waits for its copy, and fills this thread's share of its outside cells.
  __device__ void complete_next_tile() const {
    if (next_z_ >= end_z_ + Shape::kStages - 1) return;
    copies_.await(stage_, parity_);
#pragma unroll 1
    for (int offset = last_fill_; offset >= 0; offset -= kFillStep) {
      const Fill cell = fill(offset);
      at_byte<T>(tile(stage_), cell.to) = at_byte<T>(tile(stage_), cell.from);
    }
  }

  __device__ void request_slice(int stage) {
    if (copies_.is_starter() && next_z_ < end_z_) {
      if (has_fills_) copies_.publish_writes();
      copies_.start(stage, source_.map, {start_.x, start_.y, source_.slice(next_z_)}, tile(stage),
                    Shape::kPitch * Shape::kRows * sizeof(T));
    }
    ++next_z_;
  }

  const MappedSource<T>& source_;
  TensorCopies<Shape::kStages> copies_;
  Gate<Shape::kThreads> gate_{Shape::kStages};
  int2 start_;
  int next_z_;
  int end_z_;
  int last_fill_ = static_cast<int>(threadIdx.x * sizeof(Fill)) - kFillStep;  // Of this thread.
  bool has_fills_ = false;                                                    // Of any thread.
  int stage_ = 0;
  int parity_ = 0;
};

/// Whether a `SliceStream` can take these views as a `MappedSource`.
inline bool can_stream_mapped(const Limits& limits, Boundary boundary, const ConstView& input,
                              const View& output) {
  return boundary != Boundary::Wrap && can_map(limits, input, output);
}

}  // namespace volfilt::gpu
