#pragma once

#include "block/rows.cuh"
#include "volfilt/detail/bit_volume.h"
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
  detail::BitVolume starts;  ///< Of runs. All else that happens, happens at one of these.

  /// In a batch, each frame has a forest of its own, and they follow each other in memory.
  __device__ Forest of_own_frame() const {
    Forest own = *this;
    own.entries += std::int64_t{blockIdx.y} * size.x * size.y * size.z;
    own.starts.words += blockIdx.y * starts.count();
    return own;
  }

  /// The frame's part of an array with an entry for each row, and one more.
  template <class T>
  __device__ T* own_rows(T* all) const {
    return all + blockIdx.y * (std::int64_t{size.y} * size.z + 1);
  }

  __device__ Number row_start(int y, int z) const {
    return static_cast<Number>((z * size.y + y) * size.x);
  }

  __device__ Number index_of(int3 voxel) const { return row_start(voxel.y, voxel.z) + voxel.x; }

  /// Halves the path on its way. A parent only ever changes to an ancestor, so a stale one from the
  /// cache will do, and spares a large component's root a queue of readers.
  __device__ Number root_of(Number voxel) const {
    for (Number parent = __ldca(entries + voxel); parent != voxel;
         parent = __ldca(entries + voxel)) {
      const Number above = __ldca(entries + parent);
      if (above != parent) entries[voxel] = above;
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

  __device__ Bits at(int3 voxel) const { return at(input.at(0, voxel.y, voxel.z), voxel.x); }
};

/// A thread's word of the starts of runs.
struct OwnWord {
  int i;
  int y;
  int z;
  unsigned starts;  ///< None for a thread that is left over.

  __device__ explicit OwnWord(const Forest& forest) {
    const unsigned word = blockIdx.x * kRowThreads + threadIdx.x;
    const unsigned row = word / forest.starts.row_words();
    i = static_cast<int>(word % forest.starts.row_words());
    y = static_cast<int>(row % forest.size.y);
    z = static_cast<int>(row / forest.size.y);
    starts = z < forest.size.z ? __ldg(forest.starts.words + word) : 0;
  }

  /// Calls `visit(x)` for each of these bits.
  template <class Visitor>
  __device__ void for_each(unsigned bits, const Visitor& visit) const {
    for (; bits != 0; bits &= bits - 1) visit(i * kLanes + __ffs(static_cast<int>(bits)) - 1);
  }

  /// Calls `visit(own, other)` with a voxel of each of two runs that start to touch in this word.
  /// The other lies in an earlier row.
  template <class Visitor>
  __device__ void for_each_touch(const Forest& forest, const detail::Connectivity& connectivity,
                                 const Visitor& visit) const {
#pragma unroll 1
    for (int n = 0; n < detail::Connectivity::kRows && z < forest.size.z; ++n) {
      const int other_y = y + detail::Connectivity::row(n)[0];
      const int other_z = z + detail::Connectivity::row(n)[1];
      const int reach = connectivity.reach_in(n);
      if (reach < 0 || !forest.starts.has_row(other_y, other_z)) continue;
      const unsigned others = __ldg(forest.starts.row(other_y, other_z) + i);
      for_each(starts | others, [&](int x) {
        // Runs touch by a corner alone only where both rows start one.
        const bool has_corners = reach > 0 && x > 0 && ((starts & others) >> x % kLanes & 1) != 0;
#pragma unroll 1
        for (int pair = 0; pair < (has_corners ? 3 : 1); ++pair)
          visit(int3{pair == 1 ? x - 1 : x, y, z}, int3{pair == 2 ? x - 1 : x, other_y, other_z});
      });
    }
  }
};

template <class... Parameters, class... Arguments>
void launch_words(const Queue& queue, void (*kernel)(Parameters...), const Forest& forest,
                  const Arguments&... arguments) {
  launch_warps(queue, kernel, divide_up<std::int64_t>(forest.starts.count(), kLanes), forest,
               arguments...);
}

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    plant_runs(const Forest forests, const Joinable<Bits> voxels) {
  const Forest forest = forests.of_own_frame();
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  const Bits* const row = voxels.input.at(0, y, z);
  const Number start = forest.row_start(y, z);
  int before = 0;
#pragma unroll 4
  for (int first = 0; first < forest.size.x; first += kLanes) {
    const bool is_inside = first + own_lane() < forest.size.x;
    const int x = min(first + own_lane(), forest.size.x - 1);
    const Bits value = voxels.at(row, x);
    const bool differs = value != voxels.at(row, max(x - 1, 0));
    const unsigned starts = __ballot_sync(
        kWholeWarp, is_inside && (differs || x == 0 || !voxels.connectivity.along[0]));
    const int run = latest_mark(starts, first, before);
    if (is_inside) forest.entries[start + x] = voxels.counts(value) ? start + run : kNumbered;
    if (own_lane() == 0) forest.starts.row(y, z)[first / kLanes] = starts;
  }
}

template <class Bits>
__global__ void __launch_bounds__(kRowThreads)
    join_runs(const Forest forests, const Joinable<Bits> voxels) {
  const Forest forest = forests.of_own_frame();
  OwnWord(forest).for_each_touch(forest, voxels.connectivity, [&](int3 own, int3 other) {
    const Bits value = voxels.at(own);
    if (value == voxels.at(other) && voxels.counts(value))
      forest.join(forest.index_of(own), forest.index_of(other));
  });
}

/// Adds to the count of each row, and puts each run straight below its root.
__global__ static void __launch_bounds__(kRowThreads)
    count_roots(const Forest forests, Number* counts) {
  const Forest forest = forests.of_own_frame();
  const OwnWord word(forest);
  Number count = 0;
  word.for_each(word.starts, [&](int x) {
    const Number voxel = forest.index_of({x, word.y, word.z});
    const Number parent = forest.entries[voxel];
    if (parent == voxel) {
      ++count;
    } else if (parent != kNumbered) {
      forest.entries[voxel] = forest.root_of(parent);
    }
  });
  if (count > 0) atomicAdd(forest.own_rows(counts) + word.z * forest.size.y + word.y, count);
}

constexpr int kSummingThreads = 1024;

/// One block turns counts into the sums of those before them. The total goes after the last, and
/// among those of the frames.
__global__ static void __launch_bounds__(kSummingThreads)
    sum_counts(const Forest forest, Number* counts, Number* frame_totals) {
  const std::int64_t rows = std::int64_t{forest.size.y} * forest.size.z;
  counts = forest.own_rows(counts);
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
  const Number so_far = sweep(before, true);
  if (threadIdx.x == kSummingThreads - 1) frame_totals[blockIdx.y] = so_far;
}

__global__ static void __launch_bounds__(kRowThreads)
    number_roots(const Forest forests, const Number* sums) {
  const Forest forest = forests.of_own_frame();
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  sums = forest.own_rows(sums);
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
    paint(const Forest forests, const std::uint64_t* __restrict__ values, std::int64_t table_pitch,
          const Target<Bits> output) {
  const Forest forest = forests.of_own_frame();
  const auto [y, z] = own_row(forest.size);
  if (z >= forest.size.z) return;
  for (int x = own_lane(); x < forest.size.x; x += kLanes) {
    const Number number = forest.number_of(forest.row_start(y, z) + x);
    *output.at(x, y, z) =
        static_cast<Bits>(values != nullptr ? values[blockIdx.y * table_pitch + number] : number);
  }
}

}  // namespace volfilt::gpu
