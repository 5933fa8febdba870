#pragma once

#include "block/memory.cuh"
#include "runtime/tensor_map.h"

#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
#define VOLFILT_ON_HOPPER(...) __VA_ARGS__
#else
#define VOLFILT_ON_HOPPER(...)
#endif

// Whole tiles from global to shared memory by Hopper's tensor copy engine, which costs the threads
// no instructions and no bank conflicts.
namespace volfilt::gpu {

/// A source that the engine can read. A kernel takes it as a `__grid_constant__` argument.
template <class T>
struct MappedSource : Source<T> {
  CUtensorMap map;

  static constexpr bool kCompiled = VOLFILT_ON_HOPPER(true ||) false;

  static MappedSource of(const ConstView& input, Boundary boundary, int2 tile) {
    return {Source<T>::of(input, boundary), map_tensor(input, tile.x, tile.y)};
  }
};

/// Whether the engine can load the tiles that make `output`.
inline bool can_map(const Limits& limits, const ConstView& input, const View& output) {
  const std::int64_t voxel = size_of(input.type);
  const std::int64_t steps =
      (output.box.begin.x - input.box.begin.x) | input.row_pitch | input.slice_pitch;
  return limits.tensor_copies && reinterpret_cast<std::uintptr_t>(input.data) % 16 == 0 &&
         steps * voxel % 16 == 0;
}

template <class T>
struct TypeTag {
  using Type = T;
};

/// Calls `visitor` with a tag for `MappedSource<T>` or `Source<T>`.
template <class T, class Visitor>
void visit_source(bool mapped, Visitor&& visitor) {
  if (mapped) {
    visitor(TypeTag<MappedSource<T>>{});
  } else {
    visitor(TypeTag<Source<T>>{});
  }
}

/// The barriers on which copies arrive, one for each buffer that can be in flight.
template <int Count>
class TensorCopies {
 public:
  /// Every thread of the block must call this.
  __device__ TensorCopies() {
    static_assert(Count * sizeof(std::uint64_t) <= kReservedSharedBytes);
    if (threadIdx.x < Count) {
      VOLFILT_ON_HOPPER(
          asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(barrier(threadIdx.x))
                       : "memory"));
      publish_writes();
    }
    __syncthreads();
  }

  /// Starts to fill `tile`, of `bytes` bytes, from `corner` on. Only the first thread acts.
  __device__ void start([[maybe_unused]] int buffer, [[maybe_unused]] const CUtensorMap& map,
                        [[maybe_unused]] int3 corner, [[maybe_unused]] void* tile,
                        [[maybe_unused]] int bytes) const {
    if (threadIdx.x != 0) return;
    VOLFILT_ON_HOPPER(
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     "    [%2], [%3, {%4, %5, %6}], [%0];" ::"r"(barrier(buffer)),
                     "r"(bytes), "r"(shared_address(tile)), "l"(&map), "r"(corner.x), "r"(corner.y),
                     "r"(corner.z)
                     : "memory"));
  }

  /// Waits for a buffer's copy. `parity` is 0 for its first, 1 for its second, and so on by turns.
  __device__ void await([[maybe_unused]] int buffer, [[maybe_unused]] int parity) const {
    VOLFILT_ON_HOPPER(
        asm volatile("{ .reg .pred arrived;"
                     "  again: mbarrier.try_wait.parity.shared::cta.b64 arrived, [%0], %1;"
                     "  @!arrived bra again; }" ::"r"(barrier(buffer)),
                     "r"(parity)
                     : "memory"));
  }

  /// Orders this thread's writes to shared memory before the engine's later ones.
  __device__ static void publish_writes() {
    VOLFILT_ON_HOPPER(asm volatile("fence.proxy.async.shared::cta;" ::: "memory"));
  }

 private:
  __device__ static unsigned barrier(int buffer) {
    return shared_address(shared_barriers() + buffer);
  }
};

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
