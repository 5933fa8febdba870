#include "kernels/launch.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

constexpr int kRows = 8;
constexpr int kVoxelsPerThread = 4;

template <class T, class Formula>
__global__ void __launch_bounds__(kLanes* kRows)
    map_voxels(const __grid_constant__ Formula formula,
               const std::array<Source<T>, Formula::kOperands> sources, Target<T> target,
               Tiling tiling) {
  const int3 corner = tiling.corner();
  const int x = corner.x + static_cast<int>(threadIdx.x) % kLanes;
  const int y = corner.y + static_cast<int>(threadIdx.x) / kLanes;
  const int columns = y < target.size.y ? target.size.x - x : 0;

  // All loads come first, so that they are in flight together.
  std::array<T, Formula::kOperands> values[kVoxelsPerThread];
#pragma unroll
  for (int operand = 0; operand < Formula::kOperands; ++operand) {
    const T* from = sources[operand].at(x, y, corner.z);
#pragma unroll
    for (int i = 0; i < kVoxelsPerThread; ++i) {
      if (i * kLanes < columns) values[i][operand] = from[i * kLanes];
    }
  }

  T* const to = target.at(x, y, corner.z);
#pragma unroll
  for (int i = 0; i < kVoxelsPerThread; ++i) {
    if (i * kLanes < columns) to[i * kLanes] = formula(values[i]);
  }
}

template <class T, class Formula>
void launch(const Queue& queue, const Formula& formula, const detail::Operands& operands,
            const View& output) {
  std::array<Source<T>, Formula::kOperands> sources{};
  for (int i = 0; i < Formula::kOperands; ++i) {
    sources[i] = Source<T>::of(operands.at(i).cropped(output.box), Boundary::Zero);
  }
  const Tiling tiling(to_int3(output.box.size), {kLanes * kVoxelsPerThread, kRows, 1});
  Launcher(queue, map_voxels<T, Formula>, kLanes * kRows)(tiling.blocks(), formula, sources,
                                                          target_of<T>(output, output), tiling);
}

}  // namespace

void map(const Queue& queue, const detail::Formula& formula, const detail::Operands& operands,
         const View& output) {
  visit_real_type(output.type, [&](auto zero) {
    using T = decltype(zero);
    std::visit(
        [&](const auto& one) {
          using Narrowed = typename detail::FormulaIn<T, std::decay_t<decltype(one)>>::Type;
          launch<T>(queue, Narrowed(one), operands, output);
        },
        formula);
  });
}

}  // namespace volfilt::gpu
