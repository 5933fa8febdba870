// The fused separable kernel with two filters along each axis. A slice is read once, and filtered
// twice along x and four times along y. What is made of those along z is its ending.

#include "kernels/primitives.h"
#include "kernels/separable_fused.cuh"

namespace volfilt::gpu {
namespace {

using namespace fused;
using detail::SeparablePair;

template <class Shape>
using PairWeights = std::array<Weights<Shape>, 2>;

/// A thread's piece of a slice, under the products along x and y.
template <class Shape>
using InPlane = float[4][Shape::kRowsPerThread];

/// Makes every product.
template <class Shape>
struct Products {
  static constexpr int kOutputs = SeparablePair::kProducts;
  PendingOutputs<Shape> pending[kOutputs];

  __device__ void add(const PairWeights<Shape>& weights, const InPlane<Shape>& slice,
                      float (&complete)[kOutputs][Shape::kRowsPerThread]) {
#pragma unroll
    for (int i = 0; i < kOutputs; ++i) pending[i].add(weights[i / 4].z, slice[i % 4], complete[i]);
  }
};

/// Adds those that take the second filter along one axis.
template <class Shape>
struct Sum {
  static constexpr int kOutputs = 1;
  PendingOutputs<Shape> pending;

  __device__ void add(const PairWeights<Shape>& weights, const InPlane<Shape>& slice,
                      float (&complete)[kOutputs][Shape::kRowsPerThread]) {
    float x_or_y[Shape::kRowsPerThread];
#pragma unroll
    for (int i = 0; i < Shape::kRowsPerThread; ++i) x_or_y[i] = slice[1][i] + slice[2][i];
    pending.add(weights[0].z, x_or_y, complete[0]);
    pending.add_beside(weights[1].z, slice[0], complete[0]);
  }
};

/// The targets have one box. One with no data is left out.
template <class Shape, class Ending>
__global__ void __launch_bounds__(Shape::kThreads, Shape::kMinBlocks)
    separable_pair(const __grid_constant__ typename Shape::Input source,
                   const __grid_constant__ std::array<Target<float>, Ending::kOutputs> targets,
                   const Tiling tiling, const __grid_constant__ PairWeights<Shape> weights) {
  if (!Shape::Input::kCompiled) return;
  const Target<float>& box = targets[0];
  const int3 corner = tiling.corner();
  const int z_taps = Shape::kFull ? Shape::kTaps : weights[0].z.last;
  const int slices = min(tiling.tile.z, box.size.z - corner.z) + z_taps - 1;
  typename Shape::Stream stream(source, box, corner, -detail::reach_before(z_taps), slices);
  const auto along_x = [](int buffer, int filter) {
    return shared_memory<float>() + Shape::Stream::kSharedBytes / sizeof(float) +
           (2 * buffer + filter) * Shape::kBufferValues;
  };

  const int x = static_cast<int>(threadIdx.x % Shape::kWidth);
  const int y = static_cast<int>(threadIdx.x / Shape::kWidth) * Shape::kRowsPerThread;
  const int rows_inside = corner.x + x < box.size.x ? box.size.y - corner.y - y : 0;
  Ending ending;
  for (int slice = 0, buffer = 0; slice <= slices; ++slice) {
    const int previous = buffer;
    buffer = buffer + 1 == Shape::kBuffers ? 0 : buffer + 1;
    const float* tile = stream.next();
    if (slice < slices) {
      filter_rows(weights[0].x, tile, along_x(buffer, 0));
      filter_rows(weights[1].x, tile, along_x(buffer, 1));
    }
    if constexpr (Shape::kReleasesEarly) stream.release();
    if (slice == 0) continue;

    InPlane<Shape> in_plane;
#pragma unroll
    for (int i = 0; i < 4; ++i)
      filter_column(weights[i / 2].y, along_x(previous, i % 2) + y * Shape::kPitch + x,
                    in_plane[i]);
    float complete[Ending::kOutputs][Shape::kRowsPerThread];
    ending.add(weights, in_plane, complete);
    if (slice < z_taps) continue;
#pragma unroll
    for (int i = 0; i < Ending::kOutputs; ++i) {
      const Target<float>& target = targets[i];
      float* to = target.at(corner.x + x, corner.y + y, corner.z + slice - z_taps);
#pragma unroll
      for (int row = 0; row < Shape::kRowsPerThread; ++row, to += target.row_pitch) {
        if (target.data != nullptr && row < rows_inside) stream_out(complete[i][row], to);
      }
    }
  }
}

/// One launch, which the first shape that serves it makes.
template <template <class> class Ending, std::size_t Count>
struct Launch {
  const Queue& queue;
  const SeparablePair& pair;
  const ConstView& input;
  std::array<View, Count> outputs;  ///< All have the box, with data or not.

  template <class Input, class... Choices>
  bool try_as() const {
    using Shape = Tuning<Input, Choices...>;
    constexpr int kSharedBytes =
        Shape::kSharedBytes + Shape::kBuffers * Shape::kBufferValues * sizeof(float);
    if (input.type != VoxelType::Float32 || kSharedBytes > queue.limits.shared_bytes) return false;
    if (std::is_same_v<Input, MappedSource<float>> &&
        !can_stream_mapped(queue.limits, pair.first.boundary, input, outputs[0]))
      return false;
    for (int axis = 0; axis < 3; ++axis) {
      const std::size_t taps = pair.first.taps[axis].size();
      if (pair.second[axis].size() != taps || taps > Shape::kTaps) return false;
      if (Shape::kFull && taps != Shape::kTaps) return false;
    }

    std::array<Target<float>, Count> targets;
    for (std::size_t i = 0; i < Count; ++i) targets[i] = target_of<float>(outputs[i], input);
    const PairWeights<Shape> weights = {weights_of<Shape>(pair.first.taps),
                                        weights_of<Shape>(pair.second)};
    const Launcher launcher(queue, separable_pair<Shape, Ending<Shape>>, Shape::kThreads,
                            kSharedBytes);
    const Tiling tiling = launcher.march_along_z(targets[0].size, {Shape::kWidth, Shape::kHeight},
                                                 weights[0].z.last + kStartUpSlices);
    launcher(tiling.blocks(),
             Input::of(input, pair.first.boundary, {Shape::Stream::kPitch, Shape::kRows}), targets,
             tiling, weights);
    return true;
  }
};

}  // namespace

bool try_products(const Queue& queue, const SeparablePair& pair, const ConstView& input,
                  const detail::PairOutputs& outputs) {
  Launch<Products, SeparablePair::kProducts> launch{queue, pair, input, outputs};
  const auto is_wanted = [](const View& output) { return output.data != nullptr; };
  for (View& output : launch.outputs)
    output.box = std::find_if(outputs.begin(), outputs.end(), is_wanted)->box;
  // With so few outputs for each thread, skipping taps would cost more than sharing saves.
  using In = Source<float>;
  return launch.try_as<In, Exactly<1>, Tile<64, 16>, RowsPerThread<2>, Stages<3>, MinBlocks<1>>() ||
         launch.try_as<In, Exactly<2>, Tile<64, 16>, RowsPerThread<2>, Stages<3>, MinBlocks<1>>() ||
         launch.try_as<In, Exactly<3>, Tile<64, 8>, RowsPerThread<2>, Stages<3>, MinBlocks<1>>();
}

bool try_sum(const Queue& queue, const SeparablePair& pair, const ConstView& input,
             const View& output) {
  const Launch<Sum, 1> launch{queue, pair, input, {output}};
  using Mapped = MappedSource<float>;
  return launch.try_as<Mapped, Exactly<4>, Tile<64, 32>, RowsPerThread<4>, Stages<3>,
                       MinBlocks<1>>() ||
         launch.try_as<Mapped, Exactly<8>, Tile<64, 32>, RowsPerThread<4>, Stages<3>,
                       MinBlocks<1>>() ||
         launch.try_as<Source<float>, UpTo<8>, Tile<64, 32>, RowsPerThread<4>, Stages<3>,
                       MinBlocks<1>>();
}

}  // namespace volfilt::gpu
