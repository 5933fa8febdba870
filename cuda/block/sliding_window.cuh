#pragma once

#include "block/memory.cuh"
#include "block/warp.cuh"

// Correlation with any number of taps. A thread makes a run of consecutive outputs and takes the
// taps a run at a time, so each value that it reads from shared memory feeds many multiply-adds.
namespace volfilt::gpu {

template <class T>
constexpr int kRun = 4 * kVector<T>;

/// The most taps that one accumulator sums. More would let rounding errors that all fall the same
/// way, as on a constant image, pass the documented bound.
constexpr int kMaxTapsInOneSum = 96;

/// Values along a row of shared memory, from a 16-byte boundary on.
template <class T>
struct RowReader {
  const T* next;

  __device__ void read(int offset, T* window) const {
    load_whole_vector(next + offset, window + offset);
  }
  __device__ void advance() { next += kRun<T>; }
};

/// Values down a column of shared memory.
template <class T, int Pitch>
struct ColumnReader {
  const T* next;

  __device__ void read(int offset, T* window) const {
#pragma unroll
    for (int i = offset; i < offset + kVector<T>; ++i) window[i] = next[i * Pitch];
  }
  __device__ void advance() {
    next += kRun<T> * Pitch;
  }
};

/// Values down a column whose rows form a ring of whole runs.
template <class T, int Pitch>
class RingReader {
 public:
  /// `top` is the column's value in the ring's first row.
  __device__ RingReader(const T* top, int first_run, int ring_runs)
      : top_(top),
        end_(top + ring_runs * kRun<T> * Pitch),
        upper_(top + first_run * kRun<T> * Pitch) {
    advance();
  }

  __device__ void read(int offset, T* window) const {
#pragma unroll
    for (int i = offset; i < offset + kVector<T>; ++i) {
      window[i] = i < kRun<T> ? lower_[i * Pitch] : upper_[(i - kRun<T>)*Pitch];
    }
  }

  __device__ void advance() {
    lower_ = upper_;
    upper_ += kRun<T> * Pitch;
    if (upper_ == end_) upper_ = top_;
  }

 private:
  const T* top_;
  const T* end_;
  const T* upper_;
  const T* lower_;
};

/// One run of taps: all of them, or those from `first` up to `last`.
template <bool All, class T, class Reader>
__device__ void correlate_run(T (&sums)[kRun<T>], const Reader& reader, const T* weights, int first,
                              int last) {
  T window[2 * kRun<T>];
#pragma unroll
  for (int i = 0; i < kRun<T>; i += kVector<T>) reader.read(i, window);

#pragma unroll
  for (int group = 0; group < kRun<T>; group += kVector<T>) {
    if (!All && group >= last) break;
    reader.read(kRun<T> + group, window);
#pragma unroll
    for (int tap = group; tap < group + kVector<T>; ++tap) {
      // A tap is skipped and never multiplied by zero, which would spread NaN.
      if (!All && (tap >= last || (group == 0 && tap < first))) continue;
#pragma unroll
      for (int i = 0; i < kRun<T>; ++i) sums[i] = fma(weights[tap], window[i + tap], sums[i]);
    }
  }
}

/// Adds `weights[k] * values[i + k]` to `sums[i]`, for k from `first`, which is less than a vector,
/// up to `last`. It reads, but does not use, up to a vector more of values.
///
/// `weights` should be a kernel argument, and all of a warp should call this together. They then
/// stay in uniform registers, and a multiply-add reads only two ordinary ones.
template <class T, class Reader>
__device__ void correlate(T (&sums)[kRun<T>], Reader values, const T* weights, int first,
                          int last) {
#pragma unroll 1
  for (; last > 0; first = 0, last -= kRun<T>, weights += kRun<T>, values.advance()) {
    if (first == 0 && last >= kRun<T>) {
      correlate_run<true>(sums, values, weights, first, last);
    } else {
      correlate_run<false>(sums, values, weights, first, last);
    }
  }
}

}  // namespace volfilt::gpu
