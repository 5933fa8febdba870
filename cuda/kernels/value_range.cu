#include <cub/block/block_reduce.cuh>

#include "block/segments.cuh"
#include "kernels/launch.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

constexpr int kRangeThreads = 512;

/// Replaces `*bound` for as long as `value` lies beyond it. Few blocks get as far as the exchange.
template <class Beyond>
__device__ void push_bound(double* bound, double value, Beyond beyond) {
  auto* const bits = reinterpret_cast<unsigned long long*>(bound);
  unsigned long long seen = __ldcg(bits);
  while (beyond(value, __longlong_as_double(seen))) {
    const unsigned long long expected = seen;
    seen = atomicCAS(bits, expected, __double_as_longlong(value));
    if (seen == expected) return;
  }
}

template <class T>
__global__ void __launch_bounds__(kRangeThreads)
    widen_range(const Segments<T> segments, ValueRange* total) {
  RealOf<T> least = INFINITY;
  RealOf<T> greatest = -INFINITY;
  bool has_nan = false;
  segments.for_each([&](RealOf<T> value) {
    least = fmin(least, value);
    greatest = fmax(greatest, value);
    has_nan |= isnan(value);
  });

  using Reduce = cub::BlockReduce<ValueRange, kRangeThreads>;
  __shared__ typename Reduce::TempStorage storage;
  const ValueRange range = Reduce(storage).Reduce({least, greatest, has_nan}, Include{});
  if (threadIdx.x != 0) return;
  push_bound(&total->least, range.least, [](double a, double b) { return a < b; });
  push_bound(&total->greatest, range.greatest, [](double a, double b) { return a > b; });
  if (range.has_nan) total->has_nan = true;
}

}  // namespace

void widen_range(const Queue& queue, const ConstView& volume, ValueRange* range) {
  detail::visit_stored_type(volume.type, [&](auto zero) {
    using T = decltype(zero);
    const Launcher launch(queue, widen_range<T>, kRangeThreads);
    launch(launch.resident_blocks(), Segments<T>::of(volume), range);
  });
}

}  // namespace volfilt::gpu
