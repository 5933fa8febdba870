#pragma once

#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "kernels/weights.h"
#include "volfilt/detail/sampler.h"

// Interpolation at the end of any route, through the cache. Plain loads are quicker here than a
// texture, whose own interpolation is too coarse.
namespace volfilt::gpu {

/// A `Sample`'s way from the output to the input.
struct Way {
  enum class Is { Straight, OnFloatVoxels, OnDoubleVoxels, Bent };

  Is is;
  AffineMap straight;
  detail::Bend only;          ///< On voxels.
  const detail::Bend* bends;  ///< Otherwise.
  int count;
};

/// Not inlined, so that the registers and the code that it needs are spent once.
__device__ __noinline__ inline PerAxis bent(const detail::Bend* bends, int count, PerAxis point) {
  return through(bends, count, point);
}

template <class Interpolant>
struct Anywhere {
  static constexpr int kWidth = 32;
  static constexpr int kHeight = 8;

  /// A thread makes a few voxels along z, so that their loads are in flight together.
  static constexpr int kDepth = Interpolant::kTaps <= 2 ? 4 : 1;
  static constexpr int kMinBlocks =
      Interpolant::kTaps <= 2                                               ? 4
      : Interpolant::kTaps == 4 && sizeof(typename Interpolant::Value) == 4 ? 3
                                                                            : 2;
};

/// With `OnFloatVoxels` it has no other way, and so no registers to spill.
template <class Interpolant, class Tuning, bool OnFloatVoxels = false>
__global__ void __launch_bounds__(Tuning::kWidth* Tuning::kHeight, Tuning::kMinBlocks)
    sample_voxels(const __grid_constant__ detail::Sampler<Interpolant> sampler,
                  const __grid_constant__ Way way, const Target<typename Interpolant::Value> target,
                  const Tiling tiling) {
  constexpr int kCount = Tuning::kDepth;
  int3 first = tiling.corner();
  first.x += static_cast<int>(threadIdx.x % Tuning::kWidth);
  first.y += static_cast<int>(threadIdx.x / Tuning::kWidth);
  if (!target.contains(first)) return;

  PerAxis positions[kCount];
  const auto list = [&](const auto& position_of) {
#pragma unroll
    for (int i = 0; i < kCount; ++i) {
      positions[i] = position_of(Index3{target.origin.x + first.x, target.origin.y + first.y,
                                        target.origin.z + min(first.z + i, target.size.z - 1)});
    }
  };
  const auto list_on_voxels = [&](auto zero) {
    const detail::FieldSlices& field = way.only.field;
    list([&](Index3 voxel) {
      return way.only.moved(detail::point_at(voxel),
                            field.at<decltype(zero)>(field.offset_of(voxel)));
    });
  };
  if (OnFloatVoxels || way.is == Way::Is::OnFloatVoxels) {
    list_on_voxels(float{});
  } else if (way.is == Way::Is::OnDoubleVoxels) {
    list_on_voxels(double{});
  } else if (way.is == Way::Is::Straight) {
    list([&](Index3 voxel) { return way.straight(detail::point_at(voxel)); });
  } else {
    list([&](Index3 voxel) { return bent(way.bends, way.count, detail::point_at(voxel)); });
  }

  typename Interpolant::Value values[kCount];
#pragma unroll
  for (int i = 0; i < kCount; ++i) values[i] = sampler(positions[i]);
  stream_column_out(values, target.size.z - first.z, target.at(first.x, first.y, first.z),
                    target.slice_pitch);
}

template <class Interpolant, class Tuning = Anywhere<Interpolant>>
void sample_anywhere(const Queue& queue, const detail::Sampler<Interpolant>& sampler,
                     const detail::Sample& op, const Box& region,
                     const Target<typename Interpolant::Value>& target) {
  Way way{Way::Is::Straight, op.straight, {}, nullptr, static_cast<int>(op.bends.size())};
  std::shared_ptr<const detail::Bend> bends;
  if (op.has_one_field_on(region)) {
    way.only = op.bends[0];
    way.is = way.only.field.is_double ? Way::Is::OnDoubleVoxels : Way::Is::OnFloatVoxels;
  } else if (!op.bends.empty()) {
    bends = send_weights(queue, op.bends);
    way.bends = bends.get();
    way.is = Way::Is::Bent;
  }
  const Tiling tiling(target.size, {Tuning::kWidth, Tuning::kHeight, Tuning::kDepth});
  auto kernel = sample_voxels<Interpolant, Tuning>;
  if constexpr (std::is_same_v<Interpolant, detail::Linear<float>>) {
    if (way.is == Way::Is::OnFloatVoxels) kernel = sample_voxels<Interpolant, Tuning, true>;
  }
  Launcher(queue, kernel, Tuning::kWidth * Tuning::kHeight)(tiling.blocks(), sampler, way, target,
                                                            tiling);
}

}  // namespace volfilt::gpu
