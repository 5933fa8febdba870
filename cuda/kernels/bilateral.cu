// The weight for likeness jumps from one stair to the next, and ITK finds the stair in float64. So
// the host finds each stair's edge that way, and a kernel only compares with the nearest edge.

#include "block/memory.cuh"
#include "block/rows.cuh"
#include "kernels/primitives.h"
#include "kernels/weights.h"

namespace volfilt::gpu {
namespace {

/// The voxels of a column that a thread makes. Each load serves them all.
constexpr int kOutputs = 8;

template <class T>
constexpr int kMinBlocks = sizeof(T) == sizeof(float) ? 2 : 1;

/// A table has each stair's edge and weight once for each lane, so that no two lanes share a bank.
constexpr int kTablePitch = 2 * kLanes;
constexpr int kMostTabledStairs = 128;

/// How a float32 kernel finds a stair. All give the same.
enum class Search {
  Exact,     ///< As in float64: from global memory, and with the difference's rounding error.
  Compared,  ///< With the nearest edge in the table. What is in doubt goes to the exact search.
  Scaled,    ///< Where the stairs are a power of two wide, their number needs no rounding.
};

template <class T>
struct Stair {
  T edge;  ///< The least difference on it, rounded up.
  T rest;  ///< What takes that back to the true edge.
  T weight;
};

template <class T>
struct Weights {
  int3 radius;
  const T* distance[3];    ///< Each points at the weight of offset 0.
  const Stair<T>* stairs;  ///< One more than `count`. The last has no weight.
  int count;
  T per_unit;
  T limit;
  T per_limit;
  T doubtful;  ///< A rounded difference that is this near below an edge may truly be above it.
};

template <class T>
struct Sums {
  T shift = 0;
  T total = 0;

  __device__ void add(T likeness, T nearness, T difference) {
    shift = fma(likeness * nearness, difference, shift);
    total = fma(likeness, nearness, total);
  }

  __device__ void add(T weight, const Sums& part) {
    shift = fma(weight, part.shift, shift);
    total = fma(weight, part.total, total);
  }
};

/// Towards zero, so that it reaches no edge that the true difference does not.
__device__ float difference_of(float value, float centre) {
  return __fsub_rz(value, centre);
}

__device__ double difference_of(double value, double centre) {
  return value - centre;
}

__device__ float load_shared(unsigned address) {
  return *static_cast<const float*>(__cvta_shared_to_generic(address));
}

/// A column of the source round one of its voxels, clamped at the faces.
template <class T>
struct Column {
  const T* top;
  std::int64_t pitch;
  int y;
  int length;

  __device__ T at(int dy) const {
    return __ldg(top + static_cast<unsigned>(clamped(y + dy, length)) * pitch);
  }
};

template <class T>
__device__ __noinline__ Sums<T> sum_exactly(const Weights<T>& weights, const Column<T> column,
                                            const T centre) {
  Sums<T> sums;
  for (int dy = -weights.radius.y; dy <= weights.radius.y; ++dy) {
    const T value = column.at(dy);
    const T rounded = value - centre;
    // Knuth's error of a sum. In float64 ITK drops it too.
    const T taken = value - rounded;
    const T error = std::is_same_v<T, double> ? 0 : (value - (rounded + taken)) + (taken - centre);
    int stair =
        static_cast<int>(rint(min(abs(rounded) * weights.per_unit, static_cast<T>(weights.count))));
    const Stair<T> nearest = weights.stairs[stair];
    stair -= (abs(rounded) - nearest.edge) + (rounded < 0 ? -error : error) < nearest.rest;
    if (stair < weights.count)
      sums.add(weights.stairs[stair].weight, __ldg(weights.distance[1] + dy),
               difference_of(value, centre));
  }
  return sums;
}

/// The same for all a thread's outputs. Returns false if a stair was in doubt.
template <Search How>
__device__ bool sum_by_table(const Weights<float>& weights, const Column<float>& column,
                             const float (&centres)[kOutputs], Sums<float> (&sums)[kOutputs]) {
  constexpr float kWhole = 0x1p23F;  // Beside it, the last bits count whole numbers.
  const auto count = static_cast<float>(weights.count);
  constexpr unsigned kStairBytes = kTablePitch * sizeof(float);
  const unsigned table =
      shared_address(shared_memory<float>() + own_lane()) - __float_as_uint(kWhole) * kStairBytes;
  const auto finite_at = [&](int dy) {
    return fminf(column.at(dy), std::numeric_limits<float>::max());
  };
  const auto load = [&](int dy) {
    return fmaxf(finite_at(dy), std::numeric_limits<float>::lowest());
  };

  float values[kOutputs];
#pragma unroll
  for (int i = 1; i < kOutputs; ++i) values[i] = load(i - 1 - weights.radius.y);
  int closest = 0;  // As bits, the negative numbers nearest to 0 are the lowest.
#pragma unroll 4
  for (int dy = -weights.radius.y; dy <= weights.radius.y; ++dy) {
    const float nearness = __ldg(weights.distance[1] + dy);
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) {
      values[i] = i + 1 < kOutputs ? values[i + 1] : load(dy + i);
      const float difference = difference_of(values[i], centres[i]);
      if constexpr (How == Search::Scaled) {
        const float below =
            __fmaf_rd(fminf(fabsf(difference), weights.limit), weights.per_unit, kWhole);
        sums[i].add(load_shared(__float_as_uint(below) * kStairBytes + table + kStairBytes / 2),
                    nearness, difference);
        continue;
      }
      const float nearest = fmaf(__saturatef(fabsf(difference) * weights.per_limit), count, kWhole);
      unsigned stair = __float_as_uint(nearest) * kStairBytes + table;
      const float beyond = fabsf(difference) - load_shared(stair);
      closest = min(closest, __float_as_int(beyond));
      if (beyond < 0) stair -= kStairBytes;
      sums[i].add(load_shared(stair + kStairBytes / 2), nearness, difference);
    }
  }
  return How == Search::Scaled || closest > __float_as_int(-weights.doubtful);
}

template <class T, Search How>
__global__ void __launch_bounds__(kRowThreads, kMinBlocks<T>)
    bilateral(const __grid_constant__ Source<T> source, const Target<T> target,
              const __grid_constant__ Weights<T> weights, const Tiling tiling) {
  if constexpr (How != Search::Exact) {
    for (int i = static_cast<int>(threadIdx.x); i < (weights.count + 1) * kTablePitch;
         i += kRowThreads) {
      const Stair<T>& stair = weights.stairs[i / kTablePitch];
      shared_memory<T>()[i] = i % kTablePitch < kLanes ? stair.edge : stair.weight;
    }
    __syncthreads();
  }
  if (own_warp() >= tiling.blocks()) return;
  int3 first = tiling.corner(static_cast<int>(own_warp()));
  first.x += own_lane();
  if (first.x >= target.size.x) return;
  const auto column_at = [&](int dx, int dy, int dz) {
    return Column<T>{opaque(source.at(clamped(target.origin.x + first.x + dx, source.size.x), 0,
                                      clamped(target.origin.z + first.z + dz, source.size.z))),
                     source.row_pitch, target.origin.y + first.y + dy, source.size.y};
  };

  T centres[kOutputs];
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) centres[i] = column_at(0, 0, 0).at(i);
  Sums<T> all[kOutputs];
  for (int dz = -weights.radius.z; dz <= weights.radius.z; ++dz) {
    Sums<T> slice[kOutputs];
    for (int dx = -weights.radius.x; dx <= weights.radius.x; ++dx) {
      Sums<T> column[kOutputs];
      bool is_summed = false;
      if constexpr (How != Search::Exact)
        is_summed = sum_by_table<How>(weights, column_at(dx, 0, dz), centres, column);
      if (!is_summed) {
#pragma unroll
        for (int i = 0; i < kOutputs; ++i)
          column[i] = sum_exactly(weights, column_at(dx, i, dz), centres[i]);
      }
#pragma unroll
      for (int i = 0; i < kOutputs; ++i) slice[i].add(__ldg(weights.distance[0] + dx), column[i]);
    }
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) all[i].add(__ldg(weights.distance[2] + dz), slice[i]);
  }

  // A centre that is not finite is unlike even itself, and stays as it is.
#pragma unroll
  for (int i = 0; i < kOutputs; ++i) {
    if (isfinite(centres[i]) && all[i].total != 0) centres[i] += all[i].shift / all[i].total;
  }
  stream_column_out(centres, target.size.y - first.y, target.at(first.x, first.y, first.z),
                    target.row_pitch);
}

template <class T>
T rounded_up(double value) {
  const auto nearest = static_cast<T>(value);
  return nearest < value ? std::nextafter(nearest, std::numeric_limits<T>::infinity()) : nearest;
}

template <class T>
std::vector<Stair<T>> stairs_of(const Bilateral& op) {
  const double per_unit = op.stairs_per_unit();
  std::vector<Stair<T>> stairs;
  const auto add = [&](double edge, double weight) {
    const T above = rounded_up<T>(edge);
    stairs.push_back(
        {above, std::isinf(above) ? 0 : rounded_up<T>(edge - above), static_cast<T>(weight)});
  };
  for (const double weight : op.range_weights()) {
    const auto stair = static_cast<double>(stairs.size());
    double edge = stair == 0 ? 0 : stair / per_unit;
    while (edge > 0 && std::isfinite(edge) && std::nextafter(edge, 0.0) * per_unit >= stair)
      edge = std::nextafter(edge, 0.0);
    while (edge * per_unit < stair) edge = std::nextafter(edge, HUGE_VAL);
    add(edge, weight);
  }
  add(op.range_limit(), 0);
  return stairs;
}

template <class T, Search How>
void launch(const Queue& queue, const Bilateral& op, const ConstView& input, const View& output) {
  std::vector<T> distances;
  Index3 centres;
  for (int axis = 0; axis < 3; ++axis) {
    const Taps distance = op.distance_weights(axis);
    centres[axis] = static_cast<std::int64_t>(distances.size()) + op.radius[axis];
    distances.insert(distances.end(), distance.begin(), distance.end());
  }
  const std::vector<Stair<T>> stairs = stairs_of<T>(op);
  const bool has_exact_edges = std::all_of(stairs.begin(), stairs.end(),
                                           [](const Stair<T>& stair) { return stair.rest == 0; });
  const auto sent_distances = send_weights(queue, distances);
  const auto sent_stairs = send_weights(queue, stairs);
  const T* const table = sent_distances.get();
  const T limit = stairs.back().edge;
  const Weights<T> weights{
      to_int3(op.radius),
      {table + centres.x, table + centres.y, table + centres.z},
      sent_stairs.get(),
      static_cast<int>(op.range_steps),
      static_cast<T>(std::min<double>(op.stairs_per_unit(), std::numeric_limits<T>::max())),
      limit,
      1 / limit,
      has_exact_edges ? 0 : limit - std::nextafter(limit, T{0})};
  const Tiling tiling(to_int3(output.box.size), {kLanes, kOutputs, 1});
  const int shared_bytes =
      How != Search::Exact ? static_cast<int>(stairs.size() * kTablePitch * sizeof(T)) : 0;
  Launcher(queue, bilateral<T, How>, kRowThreads, shared_bytes)(
      divide_up<std::int64_t>(tiling.blocks(), kRowThreads / kLanes),
      Source<T>::of(input, Boundary::Clamp), target_of<T>(output, input), weights, tiling);
}

}  // namespace

void filter(const Queue& queue, const Bilateral& op, const ConstView& input, const View& output) {
  if (input.type == VoxelType::Float64)
    return launch<double, Search::Exact>(queue, op, input, output);
  // The table takes the largest float for what is not finite, which must be unlike all else.
  const bool is_tabled =
      op.range_steps <= kMostTabledStairs && op.range_limit() < 1e30 && op.range_limit() > 1e-30;
  int exponent = 0;
  const bool is_scaled =
      std::frexp(op.stairs_per_unit(), &exponent) == 0.5 &&
      op.range_limit() * op.stairs_per_unit() == static_cast<double>(op.range_steps);
  (!is_tabled  ? launch<float, Search::Exact>
   : is_scaled ? launch<float, Search::Scaled>
               : launch<float, Search::Compared>)(queue, op, input, output);
}

}  // namespace volfilt::gpu
