#pragma once

#include "block/volumes.cuh"

// Batcher's odd-even merging and sorting of a thread's own values. Every place is a constant, so
// they stay in registers, and the compiler drops what no result depends on.
namespace volfilt::gpu {

template <class T>
__device__ T lower_of(T a, T b) {
  return min(a, b);
}

template <class T>
__device__ T higher_of(T a, T b) {
  return max(a, b);
}

/// NaN is the highest.
__device__ inline float higher_of(float a, float b) {
#if __CUDA_ARCH__ >= 800
  float higher;
  asm("max.NaN.f32 %0, %1, %2;" : "=f"(higher) : "f"(a), "f"(b));
  return higher;
#else
  return a < b || isnan(b) ? b : a;
#endif
}

template <class T, int Count>
struct Values {
  T at[Count > 0 ? Count : 1];

  /// `Length` of them, `Step` apart.
  template <int First, int Length, int Step = 1>
  __device__ __forceinline__ Values<T, Length> part() const {
    Values<T, Length> result;
#pragma unroll
    for (int i = 0; i < Length; ++i) result.at[i] = at[First + i * Step];
    return result;
  }

  template <int First>
  __device__ __forceinline__ auto every_other() const {
    return part<First, (Count + 1 - First) / 2, 2>();
  }
};

template <class T, int M, int N>
__device__ __forceinline__ Values<T, M + N> merged(const Values<T, M>& a, const Values<T, N>& b) {
  if constexpr (M == 0) {
    return b;
  } else if constexpr (N == 0) {
    return a;
  } else if constexpr (M + N == 2) {
    return {{lower_of(a.at[0], b.at[0]), higher_of(a.at[0], b.at[0])}};
  } else {
    constexpr int kOdd = M / 2 + N / 2;
    constexpr int kEven = M + N - kOdd;
    const auto even = merged(a.template every_other<0>(), b.template every_other<0>());
    const auto odd = merged(a.template every_other<1>(), b.template every_other<1>());
    Values<T, M + N> result;
    result.at[0] = even.at[0];
    result.at[M + N - 1] = kEven == kOdd ? odd.at[kOdd - 1] : even.at[kEven - 1];
#pragma unroll
    for (int i = 0; i < (M + N - 1) / 2; ++i) {
      result.at[2 * i + 1] = lower_of(odd.at[i], even.at[i + 1]);
      result.at[2 * i + 2] = higher_of(odd.at[i], even.at[i + 1]);
    }
    return result;
  }
}

template <class T, int Count>
__device__ __forceinline__ Values<T, Count> sorted(const Values<T, Count>& values) {
  if constexpr (Count == 1) {
    return values;
  } else {
    constexpr int kHalf = Count / 2;
    return merged(sorted(values.template part<0, kHalf>()),
                  sorted(values.template part<kHalf, Count - kHalf>()));
  }
}

/// The middle of two sorted lists, of which the first is the longer. Of all ways to take just over
/// half of the values from their starts, it is the last value of the one that ends lowest.
template <class T, int M, int N>
__device__ __forceinline__ T middle_of(const Values<T, M>& a, const Values<T, N>& b) {
  constexpr int kMiddle = (M + N) / 2;
  T middle = a.at[kMiddle];
#pragma unroll
  for (int i = 0; i < N; ++i) middle = lower_of(middle, higher_of(a.at[kMiddle - 1 - i], b.at[i]));
  return middle;
}

}  // namespace volfilt::gpu
