#pragma once

#include "block/rows.cuh"
#include "volfilt/detail/components.h"

// Union-find on a forest with an entry for each voxel. Each voxel starts below the first of its run
// along x, and a root goes only below an earlier one. So a root is its component's first voxel,
// whatever the order of the threads.
namespace volfilt::gpu {

using Number = detail::ComponentTable::Number;

/// Set in an entry that holds a component's number, and not a parent.
constexpr Number kNumbered = 1U << 31;

struct Forest {
  Number* entries;
  int3 size;

  __device__ Number row_start(int y, int z) const {
    return static_cast<Number>((z * size.y + y) * size.x);
  }

  /// Halves the path on its way. Other threads may change it, but only to ancestors.
  __device__ Number root_of(Number voxel) const {
    volatile Number* const parents = entries;
    for (Number parent = parents[voxel]; parent != voxel; parent = parents[voxel]) {
      const Number above = parents[parent];
      if (above != parent) parents[voxel] = above;
      voxel = above;
    }
    return voxel;
  }

  __device__ void join(Number a, Number b) const {
    for (a = root_of(a), b = root_of(b); a != b;) {
      const Number later = max(a, b);
      a = min(a, b);
      b = atomicCAS(entries + later, later, a);
      if (b == later) return;
      b = root_of(b);
    }
  }

  /// Once the roots are numbered.
  __device__ Number number_of(Number voxel) const {
    Number entry = __ldg(entries + voxel);
    while ((entry & kNumbered) == 0) entry = __ldg(entries + entry);
    return entry & ~kNumbered;
  }
};

/// The values that join if they are equal.
template <class Bits>
struct Joinable {
  Source<Bits> input;
  detail::Components::Of of;
  detail::Connectivity connectivity;

  __device__ Bits at(const Bits* row, int x) const {
    const Bits value = __ldg(row + x);
    return of == detail::Components::Of::Mask ? value != 0 : value;
  }

  __device__ bool counts(Bits value) const {
    return value != 0 || of == detail::Components::Of::Everything;
  }

  __device__ bool holds(const Bits* row, int x, Bits value) const {
    return x >= 0 && x < input.size.x && at(row, x) == value;
  }

  __device__ bool continues(const Bits* row, int x, Bits value) const {
    return connectivity.along[0] && holds(row, x, value);
  }
};

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    plant_runs(const Joinable<Bits> voxels, const Forest forest) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Bits* const row = voxels.input.at(0, y, z);
  const Number start = forest.row_start(y, z);
  int before = 0;
#pragma unroll 4
  for (int first = 0; first < forest.size.x; first += kLanes) {
    const int x = min(first + own_lane(), forest.size.x - 1);
    const Bits value = voxels.at(row, x);
    const int run = latest_mark(!voxels.continues(row, x - 1, value), first, before);
    if (first + own_lane() == x)
      forest.entries[start + x] = voxels.counts(value) ? start + run : kNumbered;
  }
}

/// Two runs are joined once, where they start to touch.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    join_runs(const Joinable<Bits> voxels, const Forest forest) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Bits* const row = voxels.input.at(0, y, z);
#pragma unroll 1
  for (int i = 0; i < detail::Connectivity::kRows; ++i) {
    const auto [down, back] = detail::Connectivity::row(i);
    const int reach = voxels.connectivity.reach_in(i);
    if (reach < 0 || y + down < 0 || y + down >= forest.size.y || z + back < 0) continue;
    const Bits* const other = voxels.input.at(0, y + down, z + back);
    for (int x = own_lane(); x < forest.size.x; x += kLanes) {
      const Bits value = voxels.at(row, x);
      if (!voxels.counts(value)) continue;
      const auto join = [&, own = forest.row_start(y, z),
                         others = forest.row_start(y + down, z + back)](int step) {
        forest.join(own + x, others + x + step);
      };
      if (voxels.at(other, x) == value) {
        if (!voxels.continues(row, x - 1, value) || !voxels.holds(other, x - 1, value)) join(0);
        continue;
      }
#pragma unroll 1
      for (int step = -1; reach > 0 && step <= 1; step += 2) {
        if (voxels.holds(other, x + step, value) && !voxels.holds(row, x + step, value)) join(step);
      }
    }
  }
}

/// Also puts each run that hangs from an earlier row straight below its root.
__global__ static void __launch_bounds__(kRowThreads)
    count_roots(const Forest forest, Number* counts) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Number start = forest.row_start(y, z);
  Number count = 0;
#pragma unroll 4
  for (int first = 0; first < forest.size.x; first += kLanes) {
    const Number voxel = start + first + own_lane();
    const Number parent = first + own_lane() < forest.size.x ? forest.entries[voxel] : kNumbered;
    if (parent < start) forest.entries[voxel] = forest.root_of(parent);
    count += __popc(__ballot_sync(kWholeWarp, parent == voxel));
  }
  if (own_lane() == 0) counts[own_warp()] = count;
}

constexpr int kSummingThreads = 1024;

/// One block turns counts into the sums of those before them. The total goes after the last.
__global__ static void __launch_bounds__(kSummingThreads)
    sum_counts(Number* counts, std::int64_t rows) {
  __shared__ Number totals[kSummingThreads / kLanes];
  const int warp = static_cast<int>(threadIdx.x) / kLanes;
  const std::int64_t share = divide_up<std::int64_t>(rows + 1, kSummingThreads) * kLanes;
  const auto sweep = [&](Number sum, bool writes) {
#pragma unroll 4
    for (std::int64_t i = warp * share + own_lane(); i < (warp + 1) * share; i += kLanes) {
      const Number own = i < rows ? counts[i] : 0;
      Number so_far = own;
#pragma unroll
      for (int step = 1; step < kLanes; step *= 2) {
        const Number earlier = __shfl_up_sync(kWholeWarp, so_far, step);
        if (own_lane() >= step) so_far += earlier;
      }
      if (writes && i <= rows) counts[i] = sum + so_far - own;
      sum += __shfl_sync(kWholeWarp, so_far, kLanes - 1);
    }
    return sum;
  };
  const Number total = sweep(0, false);
  if (own_lane() == 0) totals[warp] = total;
  __syncthreads();
  Number before = 0;
  for (int i = 0; i < warp; ++i) before += totals[i];
  sweep(before, true);
}

__global__ static void __launch_bounds__(kRowThreads)
    number_roots(const Forest forest, const Number* sums) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  Number number = sums[own_warp()];
  for (int x = own_lane(); number < sums[own_warp() + 1]; x += kLanes) {
    const Number voxel = forest.row_start(y, z) + x;
    const bool is_root = x < forest.size.x && forest.entries[voxel] == voxel;
    const unsigned roots = __ballot_sync(kWholeWarp, is_root);
    if (is_root) forest.entries[voxel] = kNumbered | (number + __popc(roots & lanes_so_far()));
    number += __popc(roots);
  }
}

/// Gives each voxel its component's number or, with a table, that one's value.
template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    paint(const Forest forest, const std::uint64_t* __restrict__ values,
          const Target<Bits> output) {
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  for (int x = own_lane(); x < forest.size.x; x += kLanes) {
    const Number number = forest.number_of(forest.row_start(y, z) + x);
    *output.at(x, y, z) = static_cast<Bits>(values != nullptr ? values[number] : number);
  }
}

}  // namespace volfilt::gpu
