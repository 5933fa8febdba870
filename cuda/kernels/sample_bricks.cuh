#pragma once

#include <optional>

#include "block/thread_copy.cuh"
#include "kernels/launch.cuh"
#include "volfilt/detail/route.h"
#include "volfilt/detail/sampler.h"

// Interpolation in float32 under a map that turns. A warp's loads would each cross a dozen rows of
// the input, so a block first copies the box round its brick of outputs to shared memory.
namespace volfilt::gpu {

/// An affine map in fixed point, which is exact wherever a brick starts, and quick on any chip.
struct FixedMap {
  static constexpr int kFractionBits = 44;
  static constexpr double kLargest = 1 << (62 - kFractionBits);

  std::int64_t rows[3][3];
  std::int64_t shift[3];

  static std::int64_t fixed(double value) { return std::llround(std::ldexp(value, kFractionBits)); }

  __device__ std::int64_t operator()(int axis, int x, int y, int z) const {
    return shift[axis] + rows[axis][0] * x + rows[axis][1] * y + rows[axis][2] * z;
  }

  __host__ __device__ static int whole(std::int64_t position) {
    return static_cast<int>(position >> kFractionBits);
  }

  /// Of a position that has `kTie` added, so what is below 2^-28 counts as 0.
  __device__ static float fraction(std::int64_t position) {
    constexpr int kBits = 28;
    const auto bits = static_cast<unsigned>(position >> (kFractionBits - kBits)) % (1U << kBits);
    return __uint2float_rz(bits) * (1.F / (1 << kBits));
  }
};

/// Every brick's box of the input has the same size.
struct BrickPlan {
  FixedMap map;            ///< To the input view's indices, with `kTie` added.
  std::int64_t lowest[3];  ///< In a brick, relative to its first voxel.
  std::int64_t highest[3];
  std::int64_t low[3];  ///< The faces.
  std::int64_t high[3];
  int3 box;  ///< Its x starts and ends on a vector.
};

/// Few taps are bound by the copy, which is least for a cube. Many are bound by the banks of shared
/// memory, where a warp in one row collides least.
template <class Interpolant>
struct Bricks {
  static constexpr bool kHasFewTaps = Interpolant::kTaps <= 2;
  static constexpr int kWidth = kHasFewTaps ? 16 : 32;
  static constexpr int kHeight = kHasFewTaps ? 16 : 8;
  static constexpr int kDepth = kHasFewTaps ? 16 : 8;
  static constexpr int kUnroll = kHasFewTaps ? 4 : 1;
  static constexpr int kMinBlocks = Interpolant::kTaps <= 4 ? 3 : 2;
};

/// Copies a box of the input, with its voxels clamped.
template <int Threads, class Sampler>
__device__ void stage_box(const Sampler& sampler, int3 first, int3 size, float* box) {
  constexpr int kRun = kVector<float>;
  const int thread = static_cast<int>(threadIdx.x);
  const bool aligned =
      rows_are_aligned(sampler.first_voxel(), sampler.row_pitch, sampler.slice_pitch);
  const int runs = size.x / kRun;
  for (int i = thread; i < runs * size.y; i += Threads) {
    const int x = first.x + i % runs * kRun;
    const float* const row =
        sampler.first_voxel() + sampler.clamped(first.y + i / runs, 1) * sampler.row_pitch;
    const auto row_in = [&](int z) {
      return row + sampler.clamped(first.z + z, 2) * sampler.slice_pitch;
    };
    float* to = box + i * kRun;
    if (aligned && x >= 0 && x + kRun - 1 <= sampler.last[0]) {
      for (int z = 0; z < size.z; ++z, to += size.x * size.y)
        copy_async<Vector<float>>(row_in(z) + x, to, false);
    } else {
      for (int z = 0; z < size.z; ++z, to += size.x * size.y) {
#pragma unroll
        for (int j = 0; j < kRun; ++j)
          copy_async<float>(row_in(z) + sampler.clamped(x + j, 0), to + j, false);
      }
    }
  }
  commit_copies();
  await_own_copies();
  __syncthreads();
}

template <class Interpolant, class Tuning>
__global__ void __launch_bounds__(Tuning::kWidth* Tuning::kHeight, Tuning::kMinBlocks)
    sample_staged(const __grid_constant__ detail::Sampler<Interpolant> sampler,
                  const __grid_constant__ BrickPlan plan, const Target<float> target,
                  const Tiling tiling) {
  constexpr int kThreads = Tuning::kWidth * Tuning::kHeight;
  constexpr int kBefore = (Interpolant::kTaps - 1) / 2;
  const int3 corner = tiling.corner();
  const int thread = static_cast<int>(threadIdx.x);
  const int2 own{thread % Tuning::kWidth, thread / Tuning::kWidth};

  int first[3];
  std::int64_t position[3];
  bool is_outside = false;
  bool is_inside = true;
#pragma unroll
  for (int axis = 0; axis < 3; ++axis) {
    const std::int64_t start = plan.map(axis, target.origin.x + corner.x,
                                        target.origin.y + corner.y, target.origin.z + corner.z);
    const std::int64_t lowest = start + plan.lowest[axis];
    const std::int64_t highest = start + plan.highest[axis];
    is_outside |= highest < plan.low[axis] || lowest >= plan.high[axis];
    is_inside &= lowest >= plan.low[axis] && highest < plan.high[axis];
    first[axis] = FixedMap::whole(lowest) - kBefore;
    position[axis] = start - plan.map.shift[axis] + plan.map(axis, own.x, own.y, 0);
  }
  first[0] &= -kVector<float>;
  float* const box = shared_memory<float>();
  if (!is_outside) {
    stage_box<kThreads>(sampler, {first[0], first[1], first[2]}, plan.box, box);
  }

  const int3 voxel{corner.x + own.x, corner.y + own.y, corner.z};
  if (!target.contains(voxel)) return;
  const int count = min(Tuning::kDepth, target.size.z - voxel.z);
  float* result = target.at(voxel.x, voxel.y, voxel.z);
  const int slice = plan.box.x * plan.box.y;
  const float* const origin = box - first[0] - first[1] * plan.box.x - first[2] * slice;
  const auto march = [&](const auto& value_here) {
#pragma unroll Tuning::kUnroll
    for (int i = 0; i < count; ++i, result += target.slice_pitch) {
      stream_out(value_here(), result);
#pragma unroll
      for (int axis = 0; axis < 3; ++axis) position[axis] += plan.map.rows[axis][2];
    }
  };
  const auto interpolated = [&] {
    const auto taps = [&](int axis) {
      return sampler.taps_of(FixedMap::whole(position[axis]), FixedMap::fraction(position[axis]),
                             axis);
    };
    const auto x = taps(0);
    const auto y = taps(1);
    const auto z = taps(2);
    const float* const cell = origin + x.first + y.first * plan.box.x + z.first * slice;
    return sampler.interpolated(
        x, y, z, [&](int i, int j, int k) { return cell[i + j * plan.box.x + k * slice]; });
  };
  if (is_inside) return march(interpolated);
  march([&] {
    bool inside = true;
#pragma unroll
    for (int axis = 0; axis < 3; ++axis)
      inside &= position[axis] >= plan.low[axis] && position[axis] < plan.high[axis];
    return inside ? interpolated() : sampler.fill;
  });
}

/// Unset where the map shrinks so much that most of a box would go unread.
template <class Tuning, class Sampler>
std::optional<BrickPlan> plan_bricks(const Sampler& sampler, const AffineMap& map,
                                     const Box& output, const Limits& limits) {
  constexpr Index3 kBrick{Tuning::kWidth, Tuning::kHeight, Tuning::kDepth};
  const detail::Bounds reached = detail::Bounds::of(output.grown(kBrick)).mapped(map);
  BrickPlan plan{};
  Index3 box;
  for (int axis = 0; axis < 3; ++axis) {
    for (const double value :
         {reached.low[axis], reached.high[axis], sampler.high[axis], map.shift[axis]}) {
      if (!(std::abs(value) < FixedMap::kLargest)) return std::nullopt;
    }
    const std::int64_t moved = FixedMap::fixed(detail::kTie - sampler.begin[axis]);
    plan.map.shift[axis] = FixedMap::fixed(map.shift[axis]) + moved;
    plan.low[axis] = FixedMap::fixed(sampler.low[axis]) + moved;
    plan.high[axis] = FixedMap::fixed(sampler.high[axis]) + moved;
    for (int i = 0; i < 3; ++i) {
      const std::int64_t step = plan.map.rows[axis][i] = FixedMap::fixed(map.rows[axis][i]);
      (step < 0 ? plan.lowest : plan.highest)[axis] += step * (kBrick[i] - 1);
    }
    box[axis] = FixedMap::whole(plan.highest[axis] - plan.lowest[axis]) + 1 + Sampler::kTaps;
  }
  box.x = round_up<std::int64_t>(box.x + kVector<float> - 1, kVector<float>);
  plan.box = to_int3(box);
  if (box.product() > limits.shared_bytes / std::int64_t{sizeof(float)}) return std::nullopt;
  return plan;
}

/// Returns false, and does nothing, if bricks do not serve.
template <class Interpolant, class Tuning = Bricks<Interpolant>>
bool sample_in_bricks(const Queue& queue, const detail::Sampler<Interpolant>& sampler,
                      const AffineMap& map, const Box& region, const Target<float>& target) {
  const std::optional<BrickPlan> plan = plan_bricks<Tuning>(sampler, map, region, queue.limits);
  if (!plan) return false;
  const Tiling tiling(target.size, {Tuning::kWidth, Tuning::kHeight, Tuning::kDepth});
  const int bytes = plan->box.x * plan->box.y * plan->box.z * int{sizeof(float)};
  Launcher(queue, sample_staged<Interpolant, Tuning>, Tuning::kWidth * Tuning::kHeight, bytes)(
      tiling.blocks(), sampler, *plan, target, tiling);
  return true;
}

}  // namespace volfilt::gpu
