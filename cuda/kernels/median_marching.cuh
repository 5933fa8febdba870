#pragma once

#include "block/column_writer.cuh"
#include "block/networks.cuh"
#include "kernels/launch.cuh"

// The median of a box that reaches 1 or 2 voxels. A thread marches along z, and sorts its square of
// each slice once for all windows that hold it. It makes two outputs at a time, which share the
// merging of all slices but one.
namespace volfilt::gpu::median_marching {

constexpr int2 kTile{32, 8};
constexpr int kThreads = kTile.x * kTile.y;

template <int Radius>
using Stream = NarrowStream<NarrowSource,
                            StreamShape<float, kThreads, kTile.x, kTile.y, Radius, /*Stages=*/2>>;

template <int Radius, int Depth>
__global__ void __launch_bounds__(kThreads)
    march_median(const __grid_constant__ NarrowSource source,
                 const __grid_constant__ NarrowTarget target, const Tiling tiling) {
  constexpr int kSide = 2 * Radius + 1;
  constexpr int kSquare = kSide * kSide;
  using Square = Values<float, kSquare>;
  const int3 corner = tiling.corner();
  const int outputs = min(tiling.tile.z, target.size.z - corner.z);
  const int x = static_cast<int>(threadIdx.x % kTile.x);
  const int y = static_cast<int>(threadIdx.x / kTile.x);
  Stream<Radius> stream(source, target, corner, -Depth, outputs + 2 * Depth);
  ColumnWriter<NarrowSource, 1> writer(source, target, {corner.x + x, corner.y + y, corner.z});

  const auto next_square = [&] {
    const float* const first = stream.next() + y * stream.kPitch + x + stream.kApron - Radius;
    Square square;
#pragma unroll
    for (int i = 0; i < kSquare; ++i) square.at[i] = first[i / kSide * stream.kPitch + i % kSide];
    return sorted(square);
  };
  const auto write = [&](int z, float median) {
    if (z >= 0 && z < outputs) writer.write({median});
  };

  if constexpr (Depth == 0) {
    for (int z = 0; z < outputs; ++z) write(z, next_square().at[kSquare / 2]);
  } else {
    // By their offsets from z. Until z is 0 they hold nothing that is written.
    [[maybe_unused]] Square at_minus_2{};
    [[maybe_unused]] Values<float, 2 * kSquare> at_minus_1_and_0{};
    Square second_latest{};
    Square latest{};
    for (int z = -2 * Depth; z < outputs; z += 2) {
      const Square at_depth = next_square();
      const auto pair = merged(latest, at_depth);
      const auto finish = [&](const auto& shared, const Square& first) {
        write(z, middle_of(shared, first));
        latest = next_square();
        write(z + 1, middle_of(shared, latest));
      };
      if constexpr (Depth == 1) {
        finish(pair, second_latest);
      } else {
        finish(merged(at_minus_1_and_0, pair), at_minus_2);
        at_minus_1_and_0 = pair;
        at_minus_2 = second_latest;
      }
      second_latest = at_depth;
    }
  }
}

template <int Radius, int Depth>
void launch(const Queue& queue, const ConstView& input, const View& output) {
  const NarrowTarget target = NarrowTarget::of(output, input);
  const Launcher launcher(queue, march_median<Radius, Depth>, kThreads,
                          Stream<Radius>::kSharedBytes);
  const Tiling tiling = launcher.march_along_z(target.size, kTile, 2 * Depth + 1);
  launcher(tiling.blocks(), NarrowSource::of(input, Boundary::Clamp), target, tiling);
}

}  // namespace volfilt::gpu::median_marching
