#include "block/tile_loader.cuh"
#include "kernels/primitives.h"
#include "kernels/separable_fused.cuh"
#include "kernels/weights.h"
#include "kernels/window_filter.cuh"

namespace volfilt::gpu {
namespace {

/// Takes the place of the weighted sum in a separable kernel. NaN is the value that never wins.
template <bool Largest>
struct Extreme {
  template <class T>
  __device__ static T identity() {
    using Limits = std::numeric_limits<T>;
    return Limits::has_quiet_NaN ? Limits::quiet_NaN() : Largest ? Limits::lowest() : Limits::max();
  }

  template <class T>
  __device__ static T add(T /*weight*/, T value, T best) {
    return Largest ? max(value, best) : min(value, best);
  }
};

/// Any shape, as rows of given half widths.
template <class T, class Algebra>
struct ExtremeOfRows {
  int3 radius;
  const int* half_widths;  ///< Null for a box.

  __device__ T operator()(const Window<T>& window) const {
    T best = Algebra::template identity<T>();
    const int* next = half_widths;
    window.for_each_row(radius, [&](const T* row, int /*dy*/, int /*dz*/) {
      const int reach = next != nullptr ? *next++ : radius.x;
      for (int dx = -reach; dx <= reach; ++dx) best = Algebra::add(T{}, window.at(row, dx), best);
    });
    return best;
  }
};

/// A thread makes several rows of one column, from one slice's tile after another.
struct BallTile {
  static constexpr int kWidth = 64;
  static constexpr int kHeight = 32;
  static constexpr int kRowsPerThread = 16;
  static constexpr int kThreads = kWidth * kHeight / kRowsPerThread;
  static constexpr int kMostRadius = 12;  ///< Along x and y.
  static constexpr int kPitch = kWidth + 2 * kMostRadius;

  static constexpr int2 room(int3 radius) { return {kPitch, kHeight + 2 * radius.y}; }
};

template <class Input, class Algebra>
__global__ void __launch_bounds__(BallTile::kThreads)
    tiled_ball(const __grid_constant__ Input source, const Target<float> target,
               const Tiling tiling, const int3 radius, const int* __restrict__ half_widths) {
  if (!Input::kCompiled) return;
  float* const tile = shared_memory<float>();
  const int3 corner = tiling.corner();
  TileLoader<Input, BallTile::kThreads> loader(
      source, tile, BallTile::room(radius), target.origin.x + corner.x - BallTile::kMostRadius,
      min(BallTile::kWidth, target.size.x - corner.x) + BallTile::kMostRadius + radius.x);
  const int x = static_cast<int>(threadIdx.x % BallTile::kWidth);
  const int y = static_cast<int>(threadIdx.x / BallTile::kWidth) * BallTile::kRowsPerThread;

  float best[BallTile::kRowsPerThread];
#pragma unroll
  for (float& value : best) value = Algebra::template identity<float>();
  for (int dz = -radius.z; dz <= radius.z; ++dz) {
    loader.request(target.origin.y + corner.y - radius.y, target.origin.z + corner.z + dz,
                   min(BallTile::kHeight, target.size.y - corner.y) + 2 * radius.y);
    loader.await();
    for (int row = 0; row <= 2 * radius.y; ++row) {
      const float* centre = tile + (y + row) * BallTile::kPitch + BallTile::kMostRadius + x;
      const int reach = *half_widths++;
#pragma unroll 1
      for (int dx = -reach; dx <= reach; ++dx) {
#pragma unroll
        for (int i = 0; i < BallTile::kRowsPerThread; ++i) {
          best[i] = Algebra::add(0.0F, centre[i * BallTile::kPitch + dx], best[i]);
        }
      }
    }
    __syncthreads();
  }
  stream_column_out(best, corner.x + x < target.size.x ? target.size.y - corner.y - y : 0,
                    target.at(corner.x + x, corner.y + y, corner.z), target.row_pitch);
}

constexpr int kMostFusedRadius = 5;

bool is_fused(const Morphology& op, VoxelType type) {
  return op.shape == Morphology::Shape::Box && type == VoxelType::Float32 &&
         std::max({op.radius.x, op.radius.y, op.radius.z}) <= kMostFusedRadius;
}

template <class Algebra>
void small_box(const Queue& queue, Index3 radius, const ConstView& input, const View& output) {
  using Small = fused::Tuning<MappedSource<float>, fused::UpTo<2>, Tile<128, 32>, RowsPerThread<8>,
                              Stages<3>, MinBlocks<1>, Algebra>;
  using Large = fused::Tuning<MappedSource<float>, fused::UpTo<kMostFusedRadius>, Tile<128, 32>,
                              RowsPerThread<8>, Stages<3>, MinBlocks<1>, Algebra>;
  using Portable = fused::Tuning<Source<float>, fused::UpTo<kMostFusedRadius>, Tile<64, 32>,
                                 RowsPerThread<8>, Stages<2>, MinBlocks<2>, Algebra>;
  Separable box;
  for (int axis = 0; axis < 3; ++axis) box.taps[axis].assign(2 * radius[axis] + 1, 1.0);

  const bool mapped =
      can_map(queue.limits, input, output) && Large::kSharedBytes <= queue.limits.shared_bytes;
  const bool small = std::max({radius.x, radius.y, radius.z}) <= Small::kRadius;
  (!mapped ? fused::launch<Portable>
   : small ? fused::launch<Small>
           : fused::launch<Large>)(queue, box, input, output);
}

/// The part of the input that is left after the passes up to `axis`.
Box after_axis(int axis, const ConstView& input, const View& output) {
  Box box = input.box;
  for (int done = 0; done <= axis; ++done) {
    box = box.with_range(done, output.box.begin[done], output.box.end()[done]);
  }
  return box;
}

template <class T, class Algebra>
void any_box(const Queue& queue, Index3 radius, const ConstView& input, const View& output) {
  detail::Buffer latest;
  ConstView source = input;
  for (int axis = 0; axis < 3; ++axis) {
    Index3 line;
    line[axis] = radius[axis];
    detail::Buffer next =
        axis == 2 ? detail::Buffer{nullptr, output}
                  : detail::allocate_volume(queue, input.type, after_axis(axis, input, output));
    filter_windows<T>(queue, ExtremeOfRows<T, Algebra>{to_int3(line), nullptr}, source, next.view);
    latest = std::move(next);
    source = latest.view;
  }
}

template <class T, class Algebra>
void ball(const Queue& queue, const Morphology& op, const ConstView& input, const View& output) {
  std::vector<int> half_widths;
  for (std::int64_t z = -op.radius.z; z <= op.radius.z; ++z) {
    for (std::int64_t y = -op.radius.y; y <= op.radius.y; ++y) {
      half_widths.push_back(static_cast<int>(op.half_width(y, z)));
    }
  }
  const auto table = send_weights(queue, half_widths);
  const int3 radius = to_int3(op.radius);
  if (input.type != VoxelType::Float32 || std::max(radius.x, radius.y) > BallTile::kMostRadius) {
    return filter_windows<T>(queue, ExtremeOfRows<T, Algebra>{radius, table.get()}, input, output);
  }
  const Tiling tiling(to_int3(output.box.size), {BallTile::kWidth, BallTile::kHeight, 1});
  const int2 room = BallTile::room(radius);
  visit_source<float>(can_map(queue.limits, input, output), [&](auto source) {
    using Input = typename decltype(source)::Type;
    const Launcher launcher(queue, tiled_ball<Input, Algebra>, BallTile::kThreads,
                            room.x * room.y * sizeof(float));
    launcher(tiling.blocks(), Input::of(input, Boundary::Clamp, room),
             target_of<float>(output, input), tiling, radius, table.get());
  });
}

template <class Algebra>
void run(const Queue& queue, const Morphology& op, const ConstView& input, const View& output) {
  if (is_fused(op, input.type)) return small_box<Algebra>(queue, op.radius, input, output);
  visit_selection_type(input.type, [&](auto zero) {
    using T = decltype(zero);
    if (op.shape == Morphology::Shape::Box)
      return any_box<T, Algebra>(queue, op.radius, input, output);
    ball<T, Algebra>(queue, op, input, output);
  });
}

}  // namespace

void filter(const Queue& queue, const Morphology& op, const ConstView& input, const View& output) {
  if (op.kind == Morphology::Kind::Dilate) return run<Extreme<true>>(queue, op, input, output);
  run<Extreme<false>>(queue, op, input, output);
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Morphology& op, const ConstView& input,
                           const View& output) {
  if (op.shape != Morphology::Shape::Box || is_fused(op, input.type)) return 0;
  return detail::aligned_bytes(input.type, after_axis(0, input, output)) +
         detail::aligned_bytes(input.type, after_axis(1, input, output));
}

}  // namespace volfilt::gpu
