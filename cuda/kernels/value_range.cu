#include <cub/block/block_reduce.cuh>

#include "kernels/launch.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

constexpr int kRows = 8;
constexpr int kThreads = kLanes * kRows;
constexpr int kVoxelsPerThread = 8;
constexpr int3 kTile{kLanes * kVoxelsPerThread, kRows, 8};

struct Merge {
  __device__ ValueRange operator()(ValueRange range, const ValueRange& other) const {
    range.include(other);
    return range;
  }
};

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
__global__ void __launch_bounds__(kThreads)
    widen_range(const Source<T> source, const Tiling tiling, ValueRange* total) {
  using Real = std::conditional_t<
      arithmetic_type(voxel_type_of<T>(), VoxelType::Float32) == VoxelType::Float32, float, double>;
  const int3 corner = tiling.corner();
  const int x = corner.x + static_cast<int>(threadIdx.x) % kLanes;
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  const int columns = y < source.size.y ? source.size.x - x : 0;

  Real least = INFINITY;
  Real greatest = -INFINITY;
  bool has_nan = false;
  for (int z = corner.z; z < min(corner.z + tiling.tile.z, source.size.z); ++z) {
    const T* from = source.at(x, y, z);
#pragma unroll
    for (int i = 0; i < kVoxelsPerThread; ++i) {
      const Real value = i * kLanes < columns ? static_cast<Real>(from[i * kLanes]) : NAN;
      least = fmin(least, value);
      greatest = fmax(greatest, value);
      has_nan |= i * kLanes < columns && isnan(value);
    }
  }

  using Reduce = cub::BlockReduce<ValueRange, kThreads>;
  __shared__ typename Reduce::TempStorage storage;
  const ValueRange range = Reduce(storage).Reduce({least, greatest, has_nan}, Merge{});
  if (threadIdx.x != 0) return;
  push_bound(&total->least, range.least, [](double a, double b) { return a < b; });
  push_bound(&total->greatest, range.greatest, [](double a, double b) { return a > b; });
  if (range.has_nan) total->has_nan = true;
}

}  // namespace

void widen_range(const Queue& queue, const ConstView& volume, ValueRange* range) {
  const Tiling tiling(to_int3(volume.box.size), kTile);
  visit_type(volume.type, [&](auto zero) {
    using T = decltype(zero);
    Launcher(queue, widen_range<T>, kThreads)(tiling.blocks(),
                                              Source<T>::of(volume, Boundary::Zero), tiling, range);
  });
}

}  // namespace volfilt::gpu
