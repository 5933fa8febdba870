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

/// A barrier in shared memory, at which to arrive and to wait are separate steps. Its phases are
/// told apart by their parity: 0 for the first, 1 for the second, and so on by turns.
class SplitBarrier {
 public:
  __device__ explicit SplitBarrier(int place)
      : address_(shared_address(shared_barriers() + place)) {}

  __device__ unsigned address() const { return address_; }

  /// For one thread to call, before a `__syncthreads()`.
  __device__ void expect([[maybe_unused]] int arrivals) const {
    VOLFILT_ON_HOPPER(
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(address_), "r"(arrivals)
                     : "memory"));
  }

  __device__ void arrive() const {
    VOLFILT_ON_HOPPER(asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(address_)
                                   : "memory"));
  }

  __device__ void wait([[maybe_unused]] int parity) const {
    VOLFILT_ON_HOPPER(
        asm volatile("{ .reg .pred arrived;"
                     "  again: mbarrier.try_wait.parity.shared::cta.b64 arrived, [%0], %1;"
                     "  @!arrived bra again; }" ::"r"(address_),
                     "r"(parity)
                     : "memory"));
  }

 private:
  unsigned address_;
};

/// Copies into `Count` buffers, which arrive on the first `Count` barriers.
template <int Count>
class TensorCopies {
 public:
  /// Every thread of the block must call this.
  __device__ TensorCopies() {
    static_assert((Count + 1) * sizeof(std::uint64_t) <= kReservedSharedBytes);
    if (threadIdx.x < Count) {
      SplitBarrier(threadIdx.x).expect(1);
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
    VOLFILT_ON_HOPPER(
        asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;"
                     "cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                     "    [%2], [%3, {%4, %5, %6}], [%0];" ::"r"(SplitBarrier(buffer).address()),
                     "r"(bytes), "r"(shared_address(tile)), "l"(&map), "r"(corner.x), "r"(corner.y),
                     "r"(corner.z)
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
