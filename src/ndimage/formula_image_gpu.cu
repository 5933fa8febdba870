#include "kernels/launch.cuh"
#include "ndimage/kernels.h"

namespace volfilt::ndimage {
namespace {

using namespace gpu;

constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 3;

using OwnRun = Run<4, kLanes>;
constexpr int kWidthOfWarp = OwnRun::kLongest * kLanes;

/// A thread makes a run in every slice of the tile.
template <class Formula>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    fill_tiles(const __grid_constant__ Formula formula, const __grid_constant__ View output,
               const Tiling tiling) {
  const int3 corner = tiling.corner();
  const int place = static_cast<int>(threadIdx.x / kLanes) * kWidthOfWarp;
  const int x = corner.x + place % tiling.tile.x + static_cast<int>(threadIdx.x % kLanes);
  const int y = corner.y + place / tiling.tile.x;
  const int count = divide_up(static_cast<int>(output.box.size.x) - x, kLanes);
  if (count <= 0 || y >= output.box.size.y) return;
  const Index3 begin = output.box.begin;
  const int end = min(corner.z + tiling.tile.z, static_cast<int>(output.box.size.z));
  for (int z = corner.z; z < end; ++z) {
    const OwnRun run{static_cast<int>(begin.x) + x, static_cast<int>(begin.y) + y,
                     static_cast<int>(begin.z) + z, count};
    typename Formula::Value values[OwnRun::kLongest];
    make(formula, run, values);
    const auto store = [&](auto zero) {
      using T = decltype(zero);
      T* const to =
          static_cast<T*>(output.data) + (x + y * output.row_pitch + z * output.slice_pitch);
      run.for_each([&](int i) { to[i * kLanes] = truncated<T>(values[i]); });
    };
    if constexpr (std::is_same_v<typename Formula::Value, float>) {
      store(float{});
    } else {
      visit_type(output.type, store);
    }
  }
}

}  // namespace

void on_gpu(const Queue& queue, const FormulaImage::Formula& op, const ConstView& input,
            const View& output) {
  constexpr int kSlices = 4;
  constexpr int kWarps = kThreads / kLanes;
  const int3 size = to_int3(output.box.size);
  const int rows = size.y < kWarps ? 1 : kWarps;
  const Tiling tiling(size, {kWarps / rows * kWidthOfWarp, rows, kSlices});
  visit_formula(op, input, output.type, [&](auto formula) {
    Launcher(queue, fill_tiles<decltype(formula)>, kThreads)(tiling.blocks(), formula, output,
                                                             tiling);
  });
}

}  // namespace volfilt::ndimage
