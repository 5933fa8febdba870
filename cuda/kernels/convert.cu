#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/convert_voxel.h"

namespace volfilt::gpu {
namespace {

constexpr int kRows = 8;
constexpr int kVoxelsPerThread = 8;

template <class From, class To>
__global__ void __launch_bounds__(kLanes* kRows)
    convert_voxels(Source<From> source, Target<To> target, Tiling tiling, VoxelCount* saturated) {
  const int3 corner = tiling.corner();
  const int x = corner.x + static_cast<int>(threadIdx.x) % kLanes;
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  const int columns = y < target.size.y ? target.size.x - x : 0;
  const From* from = source.at(x, y, corner.z);
  To* to = target.at(x, y, corner.z);

  // All loads come first, so that they are in flight together.
  From values[kVoxelsPerThread] = {};
#pragma unroll
  for (int i = 0; i < kVoxelsPerThread; ++i) {
    if (i * kLanes < columns) values[i] = from[i * kLanes];
  }

  int count = 0;
#pragma unroll
  for (int i = 0; i < kVoxelsPerThread; ++i) {
    const auto converted = detail::convert_voxel<To>(values[i]);
    if (i * kLanes < columns) to[i * kLanes] = converted.value;
    count += converted.saturated;
  }
  if (saturated != nullptr && count > 0) atomicAdd(saturated, count);
}

}  // namespace

void convert(const Queue& queue, const ConstView& input, const View& output,
             VoxelCount* saturated) {
  const Tiling tiling(to_int3(output.box.size), {kLanes * kVoxelsPerThread, kRows, 1});
  visit_type(input.type, [&](auto from) {
    visit_type(output.type, [&](auto to) {
      using From = decltype(from);
      using To = decltype(to);
      const Launcher launch(queue, convert_voxels<From, To>, kLanes * kRows);
      launch(tiling.blocks(), Source<From>::of(input.cropped(output.box), Boundary::Zero),
             target_of<To>(output, output), tiling, saturated);
    });
  });
}

}  // namespace volfilt::gpu
