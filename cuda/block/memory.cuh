#pragma once

#include <cstdint>
#include <type_traits>

#include "block/volumes.cuh"
#include "runtime/cards.h"

// How a thread moves data: 16-byte vectors and streaming stores.
namespace volfilt::gpu {

/// The values in one 16-byte access.
template <class T>
constexpr int kVector = 16 / sizeof(T);

template <class T>
struct alignas(16) Vector {
  T value[kVector<T>];
};

/// A row pitch of an odd number of vectors. Threads that go down the rows then use every bank.
template <class T>
constexpr int staggered_pitch(int columns) {
  return (divide_up(columns, kVector<T>) | 1) * kVector<T>;
}

/// The start of the block's shared memory, which is kept for split barriers.
__device__ inline std::uint64_t* shared_barriers() {
  extern __shared__ __align__(128) std::uint64_t block_memory[];
  return block_memory;
}

/// The rest of it, on a 128-byte boundary.
template <class T>
__device__ T* shared_memory() {
  return reinterpret_cast<T*>(shared_barriers() + kReservedSharedBytes / sizeof(std::uint64_t));
}

__device__ inline unsigned shared_address(const void* pointer) {
  return static_cast<unsigned>(__cvta_generic_to_shared(pointer));
}

/// The same pointer, which the compiler then keeps whole. It would else add each of its parts to
/// every offset.
template <class T>
__device__ T* opaque(T* pointer) {
  asm("" : "+l"(pointer));
  return pointer;
}

template <class T>
__device__ void load_vector(const T* from, T* values) {
  const Vector<T> vector = *reinterpret_cast<const Vector<T>*>(from);
#pragma unroll
  for (int i = 0; i < kVector<T>; ++i) values[i] = vector.value[i];
}

/// `load_vector` from shared memory, for a vector of which only part is used. The compiler would
/// narrow that load, and narrow loads 16 bytes apart collide in the banks.
template <class T>
__device__ void load_whole_vector(const T* from, T* values) {
  if constexpr (!std::is_same_v<T, double>) {
    float4 floats;
    asm volatile("ld.volatile.shared.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(floats.x), "=f"(floats.y), "=f"(floats.z), "=f"(floats.w)
                 : "r"(shared_address(from)));
    memcpy(values, &floats, sizeof(floats));
  } else {
    asm volatile("ld.volatile.shared.v2.f64 {%0, %1}, [%2];"
                 : "=d"(values[0]), "=d"(values[1])
                 : "r"(shared_address(from)));
  }
}

template <class T>
__device__ void store_vector(const T* values, T* to) {
  Vector<T> vector;
#pragma unroll
  for (int i = 0; i < kVector<T>; ++i) vector.value[i] = values[i];
  *reinterpret_cast<Vector<T>*>(to) = vector;
}

/// Stores to global memory that is not read again soon, so that aprons keep their place in L2.
template <class T>
__device__ void stream_out(T value, T* to) {
  __stcs(to, value);
}

__device__ inline void stream_vector_out(const float* values, float* to) {
  __stcs(reinterpret_cast<float4*>(to), {values[0], values[1], values[2], values[3]});
}

__device__ inline void stream_vector_out(const double* values, double* to) {
  __stcs(reinterpret_cast<double2*>(to), {values[0], values[1]});
}

/// Streams out the first `count` of `values` down a column.
template <class T, int Count>
__device__ void stream_column_out(const T (&values)[Count], int count, T* to, std::int64_t pitch) {
  const auto stream_first = [&](int n) {
#pragma unroll
    for (int i = 0; i < Count; ++i, to += pitch) {
      if (i < n) stream_out(values[i], to);
    }
  };
  // The common case gets code of its own, with no tests in it.
  if (count >= Count) {
    stream_first(Count);
  } else {
    stream_first(count);
  }
}

/// Whether every row of a volume has a 16-byte boundary at the column of `address`.
template <class T>
__host__ __device__ bool rows_are_aligned(const T* address, std::int64_t row_pitch,
                                          std::int64_t slice_pitch) {
  return reinterpret_cast<std::uintptr_t>(address) % 16 == 0 &&
         (row_pitch | slice_pitch) % kVector<T> == 0;
}

}  // namespace volfilt::gpu
