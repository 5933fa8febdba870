#include "kernels/launch.cuh"
#include "ndimage/kernels.h"

namespace volfilt::ndimage {
namespace {

using namespace gpu;

constexpr int kThreads = 256;

/// A thread makes one voxel in every slice of the tile.
template <class Formula>
__global__ void __launch_bounds__(kThreads)
    fill_tiles(const __grid_constant__ Formula formula, const __grid_constant__ View output,
               const Tiling tiling) {
  const int3 corner = tiling.corner();
  const int x = corner.x + static_cast<int>(threadIdx.x) % tiling.tile.x;
  const int y = corner.y + static_cast<int>(threadIdx.x) / tiling.tile.x;
  if (x >= output.box.size.x || y >= output.box.size.y) return;
  const Index3 begin = output.box.begin;
  const int end = min(corner.z + tiling.tile.z, static_cast<int>(output.box.size.z));
  for (int z = corner.z; z < end; ++z) {
    const auto value = formula(static_cast<int>(begin.x) + x, static_cast<int>(begin.y) + y,
                               static_cast<int>(begin.z) + z);
    const std::int64_t offset = x + y * output.row_pitch + z * output.slice_pitch;
    if constexpr (std::is_same_v<typename Formula::Value, float>) {
      static_cast<float*>(output.data)[offset] = value;
    } else {
      visit_type(output.type, [&](auto zero) {
        static_cast<decltype(zero)*>(output.data)[offset] = truncated<decltype(zero)>(value);
      });
    }
  }
}

}  // namespace

void on_gpu(const Queue& queue, const FormulaImage::Formula& op, const ConstView& input,
            const View& output) {
  constexpr int kSlices = 8;
  const int3 size = to_int3(output.box.size);
  const int width = size.y < kThreads / kLanes ? kThreads : kLanes;
  const Tiling tiling(size, {width, kThreads / width, kSlices});
  visit_formula(op, input, output.type, [&](auto formula) {
    Launcher(queue, fill_tiles<decltype(formula)>, kThreads)(tiling.blocks(), formula, output,
                                                             tiling);
  });
}

}  // namespace volfilt::ndimage
