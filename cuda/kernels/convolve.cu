// Chooses the kernel for a dense convolution.

#include <array>

#include "kernels/dense_marching.cuh"
#include "kernels/dense_tiled.cuh"
#include "kernels/fft.h"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

/// Runs the marching kernel of this shape if it serves `op` and fits the device. Both kinds of
/// source must agree on that, because the tiled kernel rounds differently.
template <class T, class... Choices>
bool try_marching(const Queue& queue, const Convolve& op, const ConstView& input,
                  const View& output) {
  using Mapped = marching::Tuning<MappedSource<T>, Choices...>;
  using Plain = marching::Tuning<Source<T>, Choices...>;
  const int3 size = to_int3(op.kernel.size);
  const bool serves = input.type == voxel_type_of<T>() && size.x == Plain::kSize &&
                      size.y == Plain::kSize && size.z <= Plain::kMostPlanes;
  if (!serves || Plain::shared_bytes(size.z) > queue.limits.shared_bytes) return false;

  if (can_stream_mapped(queue.limits, op.boundary, input, output) &&
      Mapped::shared_bytes(size.z) <= queue.limits.shared_bytes) {
    marching::launch<Mapped>(queue, op, input, output);
  } else {
    marching::launch<Plain>(queue, op, input, output);
  }
  return true;
}

using marching::Side;

constexpr std::array kMarchingKernels = {
    &try_marching<float, Side<3>, Tile<128, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
    // For 64 KiB of shared memory.
    &try_marching<float, Side<3>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
    &try_marching<float, Side<4>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<3>>,
    &try_marching<float, Side<5>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<3>>,
    &try_marching<float, Side<6>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<3>>,
    &try_marching<float, Side<7>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
    &try_marching<float, Side<8>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
    &try_marching<float, Side<9>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
    &try_marching<double, Side<3>, Tile<64, 32>, RowsPerThread<4>, Stages<2>, MinBlocks<2>>,
};

template <class Input>
using TiledShape = tiled::Tuning<Input, ThreadsAcross<8>, ThreadsDown<32>, MinBlocks<3>>;

}  // namespace

void filter(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  if (op.method == Convolve::Method::Fft) return convolve_by_fft(queue, op, input, output);
  for (const auto try_kernel : kMarchingKernels) {
    if (try_kernel(queue, op, input, output)) return;
  }
  visit_real_type(input.type, [&](auto zero) {
    visit_source<decltype(zero)>(can_map(queue.limits, input, output), [&](auto source) {
      tiled::launch<TiledShape<typename decltype(source)::Type>>(queue, op, input, output);
    });
  });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Convolve& op, const ConstView& /*input*/,
                           const View& output) {
  return op.method == Convolve::Method::Fft ? fft_scratch_bytes(op, output) : 0;
}

}  // namespace volfilt::gpu
