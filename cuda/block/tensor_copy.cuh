#pragma once

#include "block/split_barrier.cuh"
#include "runtime/tensor_map.h"

// Before CUDA 12.8 a copy can only name the cluster, which compute capability 12 serves badly.
#if CUDART_VERSION >= 12080
#define VOLFILT_TILE_SPACE "shared::cta"
#else
#define VOLFILT_TILE_SPACE "shared::cluster"
#endif

// Whole tiles from global to shared memory by Hopper's tensor copy engine, which costs the threads
// no instructions and no bank conflicts.
namespace volfilt::gpu {

/// A source that the engine can read. A kernel takes it as a `__grid_constant__` argument.
template <class T>
struct MappedSource : HopperSource<T> {
  CUtensorMap map;

  static MappedSource of(const ConstView& input, Boundary boundary, int2 tile) {
    return {HopperSource<T>::of(input, boundary, tile), map_tensor(input, tile.x, tile.y)};
  }
};

/// Whether the engine can load the tiles that make `output`.
inline bool can_map(const Limits& limits, const ConstView& input, const View& output) {
  const std::int64_t voxel = size_of(input.type);
  const std::int64_t steps = (output.box.begin.x - input.box.begin.x) | input.row_pitch |
                             input.slice_pitch | input.frame_pitch;
  const bool has_each_frame = output.frames == 1 || input.frame_pitch > 0;
  return limits.hopper && has_each_frame &&
         reinterpret_cast<std::uintptr_t>(input.data) % 16 == 0 && steps * voxel % 16 == 0;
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

/// Copies into `Count` buffers, which arrive on the first `Count` barriers.
template <int Count>
class TensorCopies {
 public:
  /// Every thread of the block must call this.
  __device__ TensorCopies() {
    static_assert((Count + 1) * sizeof(std::uint64_t) <= kReservedSharedBytes);
    if (threadIdx.x < Count) {
      SplitBarrier(threadIdx.x).initialise(1);
      publish_writes();
    }
    __syncthreads();
  }

  /// The last thread starts the copies, because a tile's rows run out before they reach its warp.
  __device__ static bool is_starter() { return threadIdx.x == blockDim.x - 1; }

  /// Starts to fill `tile`, of `bytes` bytes, from `corner` on. For the starter alone.
  __device__ void start([[maybe_unused]] int buffer, [[maybe_unused]] const CUtensorMap& map,
                        [[maybe_unused]] int3 corner, [[maybe_unused]] void* tile,
                        [[maybe_unused]] int bytes) const {
    VOLFILT_ON_HOPPER(asm volatile(
        "mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
        "cp.async.bulk.tensor.4d." VOLFILT_TILE_SPACE
        ".global.mbarrier::complete_tx::bytes"
        "    [%2], [%3, {%4, %5, %6, %7}], [%0];" ::"r"(SplitBarrier(buffer).address()),
        "r"(bytes), "r"(shared_address(tile)), "l"(&map), "r"(corner.x), "r"(corner.y),
        "r"(corner.z), "r"(blockIdx.y)
        : "memory"));
  }

  __device__ void await(int buffer, int parity) const { SplitBarrier(buffer).wait(parity); }

  /// Orders the writes to shared memory that this thread has made, or has met at a barrier, before
  /// the engine's later ones.
  __device__ static void publish_writes() {
    VOLFILT_ON_HOPPER(asm volatile("fence.proxy.async.shared::cta;" ::: "memory"));
  }
};

}  // namespace volfilt::gpu
