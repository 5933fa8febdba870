#include "kernels/launch.cuh"
#include "kernels/primitives.h"
#include "volfilt/detail/voxel_bits.h"

namespace volfilt::gpu {
namespace {

using Lines = std::array<detail::Rearrange::Line, 3>;

/// A block moves a square of x and y. Each thread has a few rows of a few columns.
constexpr int kSide = 64;
constexpr int kWarps = 8;
constexpr int kColumns = kSide / kLanes;
constexpr int kRows = kSide / kWarps;

/// With `Transposes`, the input's rows run along the output's y. The square is then read along y
/// and turned in shared memory, so that both the loads and the stores of a warp are consecutive.
template <class T, bool Transposes>
__global__ void __launch_bounds__(kLanes* kWarps)
    move_voxels(const T* __restrict__ input, const std::int64_t frame_pitch, const Lines lines,
                const T fill, const Target<T> target, const Tiling tiling) {
  input += blockIdx.y * frame_pitch;
  const int3 corner = tiling.corner();
  const int lane = static_cast<int>(threadIdx.x) % kLanes;
  const int warp = static_cast<int>(threadIdx.x) / kLanes;
  const auto x_offset = [&](int x) {
    return lines[0].offset(min(corner.x + x, target.size.x - 1));
  };
  const auto y_offset = [&](int y) {
    return lines[1].offset(min(corner.y + y, target.size.y - 1));
  };

  std::int64_t columns[kColumns];
#pragma unroll
  for (int i = 0; i < kColumns; ++i) {
    columns[i] = lines[2].offset(corner.z) +
                 (Transposes ? y_offset(lane + i * kLanes) : x_offset(lane + i * kLanes));
  }
  T values[kRows][kColumns];
#pragma unroll
  for (int j = 0; j < kRows; ++j) {
    const std::int64_t row = Transposes ? x_offset(warp + j * kWarps) : y_offset(warp + j * kWarps);
#pragma unroll
    for (int i = 0; i < kColumns; ++i)
      values[j][i] = row + columns[i] < 0 ? fill : input[row + columns[i]];
  }

  if constexpr (Transposes) {
    // Whole words and an odd pitch, so that a column meets each bank once.
    using Cell = std::conditional_t<sizeof(T) == 8, T, std::uint32_t>;
    __shared__ Cell square[kSide][kSide + 1];
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
#pragma unroll
      for (int i = 0; i < kColumns; ++i)
        square[warp + j * kWarps][lane + i * kLanes] = values[j][i];
    }
    __syncthreads();
#pragma unroll
    for (int j = 0; j < kRows; ++j) {
#pragma unroll
      for (int i = 0; i < kColumns; ++i)
        values[j][i] = static_cast<T>(square[lane + i * kLanes][warp + j * kWarps]);
    }
  }

#pragma unroll
  for (int j = 0; j < kRows; ++j) {
#pragma unroll
    for (int i = 0; i < kColumns; ++i) {
      const int3 voxel{corner.x + lane + i * kLanes, corner.y + warp + j * kWarps, corner.z};
      if (target.contains(voxel)) *target.at(voxel.x, voxel.y, voxel.z) = values[j][i];
    }
  }
}

}  // namespace

void filter(const Queue& queue, const detail::Rearrange& op, const ConstView& input,
            const View& output) {
  Lines lines = op.lines(input, output.box);
  const bool turns = op.to_input.axis[2] == 0;
  if (turns) std::swap(lines[1], lines[2]);
  const View target = turns ? output.turned() : output;
  const Tiling tiling(to_int3(target.box.size), {kSide, kSide, 1});
  detail::visit_bits(input.type, [&](auto zero) {
    using T = decltype(zero);
    const auto kernel = op.to_input.axis[0] == 0 ? move_voxels<T, false> : move_voxels<T, true>;
    Launcher(queue, kernel, kLanes * kWarps)(
        tiling.blocks(), static_cast<const T*>(input.data), input.frame_pitch, lines,
        static_cast<T>(detail::bits_of(op.fill, input.type)), target_of<T>(target, target), tiling);
  });
}

}  // namespace volfilt::gpu
