#pragma once

#include "block/memory.cuh"
#include "block/warp.cuh"
#include "kernels/launch.cuh"
#include "kernels/nlmeans_volumes.cuh"

// Non-local means in float32, for patches of 3x3x3 or 3x3x1. A block makes one brick, and its warps
// share out the offsets. A lane keeps the sums of a y-z sheet of the brick in registers, so only
// the box sums along x need other lanes.
namespace volfilt::gpu::nlmeans {

constexpr int kWarps = 4;
constexpr int kBrickThreads = kWarps * kLanes;
constexpr int kMinBlocks = 2;

/// By way of a shuffle, from which the compiler knows that all lanes take the same branches.
__device__ inline int warp_in_block() {
  return __shfl_sync(kWholeWarp, static_cast<int>(threadIdx.x / kLanes), 0);
}

/// Up to `Z` slices in shared memory.
template <int X, int Y, int Z>
struct Tile {
  static constexpr int kArea = X * Y;
  static constexpr int kSlices = Z;

  static constexpr int place(int x, int y, int z) { return x + X * (y + Y * z); }

  template <class Read>
  __device__ static void fill(float* tile, int slices, int3 first, const Read& read) {
#pragma unroll 1
    for (int i = static_cast<int>(threadIdx.x); i < kArea; i += kBrickThreads) {
      float column[Z];
#pragma unroll
      for (int z = 0; z < Z; ++z) column[z] = read(moved(first, {i % X, i / X, z}));
#pragma unroll
      for (int z = 0; z < Z; ++z) {
        if (z < slices) tile[i + z * kArea] = column[z];
      }
    }
  }
};

/// The tiles of neighbours serve this many offsets along x and y, and up to as many along z. A
/// wider search refills them.
constexpr int kSpan = 5;

/// `Depth` is the patch's radius along z.
template <int Depth, int Rows, int Slices>
struct Brick {
  static constexpr int kDepth = Depth;
  static constexpr int kRows = Rows;
  static constexpr int kSlices = Slices;
  static constexpr int kApron = 2;  ///< One voxel for each box sum.
  static constexpr int kColumns = kLanes - 2 * kApron;
  static constexpr int kOwnSlices = Slices + 2 * kApron * Depth;
  static constexpr int kPatchSlices = Slices + 2 * Depth;
  static constexpr int kMostSpanZ = Depth > 0 ? kSpan : 1;

  using Own = Tile<kLanes, Rows + 2 * kApron, kOwnSlices>;
  using Slopes =
      Tile<kColumns + 2 + kSpan / 2, Rows + 2 + kSpan / 2, kPatchSlices + kMostSpanZ / 2>;
  using Others =
      Tile<kLanes + kSpan - 1, Rows + 2 * kApron + kSpan - 1, kOwnSlices + kMostSpanZ - 1>;
  using Averaged = Tile<kColumns + kSpan - 1, Rows + kSpan - 1, Slices + kMostSpanZ - 1>;
  /// A slice holds one warp's sums of one kind. They take the place of the other tiles at the end.
  using Sums = Tile<kLanes, Rows * Slices, kWarps>;

  static constexpr int shared_bytes(int span_z) {
    const int tiles = Own::kArea * kOwnSlices + Slopes::kArea * (kPatchSlices + span_z / 2) +
                      Others::kArea * (kOwnSlices + span_z - 1) +
                      Averaged::kArea * (Slices + span_z - 1);
    return static_cast<int>(sizeof(float)) * std::max(tiles, 2 * kWarps * Sums::kArea);
  }
};

__device__ inline float sum_with_lanes_beside(float value) {
  return __shfl_up_sync(kWholeWarp, value, 1) + value + __shfl_down_sync(kWholeWarp, value, 1);
}

/// The sum of the latest `2 * Depth + 1` values that it was given.
template <int Depth>
struct SumAlongZ {
  float last = 0;
  float last_two = 0;

  __device__ float push(float value) {
    if constexpr (Depth == 0) return value;
    const float sum = last_two + value;
    last_two = last + value;
    last = value;
    return sum;
  }
};

/// One lane's part of a brick. Products are fused or rounded by name, so that a voxel's place in
/// the brick changes no bit.
template <class Shape>
struct Sheet {
  static constexpr int kRows = Shape::kRows;
  static constexpr int kDepth = Shape::kDepth;

  float sums[Shape::kSlices][kRows] = {};
  float weights[Shape::kSlices][kRows] = {};

  /// Each pointer is to this lane's first voxel in a tile.
  __device__ void add_neighbour(const float* own, const float* others, const float* slopes,
                                const float* averaged) {
    SumAlongZ<kDepth> squares[kRows + 2];
    SumAlongZ<kDepth> likenesses[kRows];
#pragma unroll
    for (int z = 0; z < Shape::kOwnSlices; ++z) {
      float differences[kRows + 4];
#pragma unroll
      for (int y = 0; y < kRows + 4; ++y)
        differences[y] = others[Shape::Others::place(0, y, z)] - own[Shape::Own::place(0, y, z)];

      float alike[kRows + 2];
#pragma unroll
      for (int y = 0; y < kRows + 2; ++y) {
        const float* const three = differences + y;
        const float sum = squares[y].push(
            fmaf(three[0], three[0], fmaf(three[1], three[1], __fmul_rn(three[2], three[2]))));
        if (z < 2 * kDepth) continue;
        alike[y] = weight_of(sum_with_lanes_beside(sum),
                             slopes[Shape::Slopes::place(0, y, z - 2 * kDepth)]);
      }
      if (z < 2 * kDepth) continue;

#pragma unroll
      for (int y = 0; y < kRows; ++y) {
        const float sum = likenesses[y].push(alike[y] + alike[y + 1] + alike[y + 2]);
        if (z < 4 * kDepth) continue;
        const float weight = sum_with_lanes_beside(sum);
        const int slice = z - 4 * kDepth;
        sums[slice][y] =
            fmaf(weight, averaged[Shape::Averaged::place(0, y, slice)], sums[slice][y]);
        weights[slice][y] += weight;
      }
    }
  }
};

/// Calls `visit(voxel, row)` for this thread's share of the brick's voxels within the output.
template <class Shape, class Visitor>
__device__ void for_own_voxels(const Target<float>& target, int3 corner, const Visitor& visit) {
  const int x = own_lane() - Shape::kApron;
  if (x < 0 || x >= Shape::kColumns) return;
#pragma unroll 1
  for (int row = static_cast<int>(threadIdx.x / kLanes); row < Shape::kRows * Shape::kSlices;
       row += kWarps) {
    const int3 voxel = moved(corner, {x, row % Shape::kRows, row / Shape::kRows});
    if (target.contains(voxel)) visit(voxel, row);
  }
}

/// Its loads come before any branch, such as a division has, so that they are in flight together.
template <class Slopes>
__device__ void fill_slopes(const Volumes<float>& volumes, int3 first, int slices, float* slopes) {
  const auto fill = [&](const auto& read) { Slopes::fill(slopes, slices, first, read); };
  if (volumes.noise_map.exists()) {
    fill([&](int3 voxel) { return volumes.mapped_noise(voxel); });
  } else {
    fill([&](int3 voxel) { return volumes.even_noise(voxel); });
  }
  __syncthreads();
#pragma unroll 1
  for (int i = static_cast<int>(threadIdx.x); i < Slopes::kArea * slices; i += kBrickThreads)
    slopes[i] = volumes.likeness.slope_at(slopes[i]);
}

template <class Shape>
__device__ void search(const Volumes<float>& volumes, int3 corner, int3 radius, int span_z,
                       Sheet<Shape>& sheet) {
  const int other_slices = Shape::kOwnSlices + span_z - 1;
  const int slope_slices = Shape::kPatchSlices + span_z / 2;
  float* const own = shared_memory<float>();
  float* const slopes = own + Shape::Own::kArea * Shape::kOwnSlices;
  float* const others = slopes + Shape::Slopes::kArea * slope_slices;
  float* const averaged = others + Shape::Others::kArea * other_slices;
  const int3 first =
      moved(corner, {-Shape::kApron, -Shape::kApron, -Shape::kApron * Shape::kDepth});
  const auto compared = [&](int3 voxel) { return volumes.compared(voxel); };
  Shape::Own::fill(own, Shape::kOwnSlices, first, compared);
  const int3 first_patch = moved(corner, {-1, -1, -Shape::kDepth});
  const int warp = warp_in_block();
  const int lane = own_lane();
  // The outer lanes make nothing that is used, so they read what their neighbours do.
  const int patch = clamped(lane - 1, Shape::kColumns + 2);
  const int column = clamped(lane - Shape::kApron, Shape::kColumns);

  for (int3 from{0, 0, -radius.z}; from.z <= radius.z; from.z += span_z) {
    for (from.y = -radius.y; from.y <= radius.y; from.y += kSpan) {
      for (from.x = -radius.x; from.x <= radius.x; from.x += kSpan) {
        const int3 half = halfway(from);
        fill_slopes<typename Shape::Slopes>(volumes, moved(first_patch, half), slope_slices,
                                            slopes);
        Shape::Others::fill(others, other_slices, moved(first, from), compared);
        Shape::Averaged::fill(averaged, Shape::kSlices + span_z - 1, moved(corner, from),
                              [&](int3 voxel) { return volumes.averaged(voxel); });
        __syncthreads();
        const int3 span{min(radius.x + 1 - from.x, int{kSpan}),
                        min(radius.y + 1 - from.y, int{kSpan}), min(radius.z + 1 - from.z, span_z)};
        // The offset of 0 gets no turn.
        const int all = span.x * span.y * span.z;
        const bool has_zero = is_within({-from.x, -from.y, -from.z}, span);
        const int zero = has_zero ? -(from.x + span.x * (from.y + span.y * from.z)) : all;
        for (int turn = warp; turn < all - has_zero; turn += kWarps) {
          const int i = turn + (turn >= zero);
          const int3 step{i % span.x, i / span.x % span.y, i / span.x / span.y};
          const int3 middle = moved(halfway(moved(from, step)), {-half.x, -half.y, -half.z});
          sheet.add_neighbour(own + lane,
                              others + Shape::Others::place(lane + step.x, step.y, step.z),
                              slopes + Shape::Slopes::place(patch + middle.x, middle.y, middle.z),
                              averaged + Shape::Averaged::place(column + step.x, step.y, step.z));
        }
        __syncthreads();
      }
    }
  }
}

template <class Shape>
__global__ void __launch_bounds__(kBrickThreads, kMinBlocks)
    denoise_bricks(const __grid_constant__ Volumes<float> volumes, const int3 search_radius,
                   const int span_z, const Tiling tiling) {
  const int3 corner = tiling.corner();
  bool is_wanted = !volumes.mask.exists();
  if (!is_wanted)
    for_own_voxels<Shape>(volumes.target, corner,
                          [&](int3 voxel, int /*row*/) { is_wanted |= volumes.is_wanted(voxel); });
  Sheet<Shape> sheet;
  if (__syncthreads_or(is_wanted)) search(volumes, corner, search_radius, span_z, sheet);

  using Sums = typename Shape::Sums;
  float* const sums = shared_memory<float>();
  float* const weights = sums + kWarps * Sums::kArea;
#pragma unroll
  for (int row = 0; row < Shape::kRows * Shape::kSlices; ++row) {
    const int place = Sums::place(own_lane(), row, static_cast<int>(threadIdx.x / kLanes));
    sums[place] = sheet.sums[row / Shape::kRows][row % Shape::kRows];
    weights[place] = sheet.weights[row / Shape::kRows][row % Shape::kRows];
  }
  __syncthreads();
  for_own_voxels<Shape>(volumes.target, corner, [&](int3 voxel, int row) {
    float sum = 0;
    float weight = 0;
#pragma unroll
    for (int warp = 0; warp < kWarps; ++warp) {
      sum += sums[Sums::place(own_lane(), row, warp)];
      weight += weights[Sums::place(own_lane(), row, warp)];
    }
    volumes.finish(voxel, sum, weight);
  });
}

template <class Shape>
void launch_bricks(const Queue& queue, const detail::PatchMeans& op, const ConstView& input,
                   const View& output) {
  static_assert(Shape::shared_bytes(1) <= 63 << 10, "the oldest GPUs have no more");
  const Index3 radius = op.search_radius;
  auto span_z = static_cast<int>(std::min<std::int64_t>(Shape::kMostSpanZ, 2 * radius.z + 1));
  while (span_z > 1 && Shape::shared_bytes(span_z) > queue.limits.shared_bytes) --span_z;
  const Tiling tiling(to_int3(output.box.size), {Shape::kColumns, Shape::kRows, Shape::kSlices});
  Launcher(queue, denoise_bricks<Shape>, kBrickThreads, Shape::shared_bytes(span_z))(
      tiling.blocks(), Volumes<float>(op, input, output), to_int3(radius), span_z, tiling);
}

}  // namespace volfilt::gpu::nlmeans
