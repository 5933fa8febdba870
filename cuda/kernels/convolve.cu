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
template <class T, int Size, int... Tuning>
bool try_marching(const Queue& queue, const Convolve& op, const ConstView& input,
                  const View& output) {
  using Mapped = marching::Tuning<MappedSource<T>, Size, Tuning...>;
  using Plain = marching::Tuning<Source<T>, Size, Tuning...>;
  const int3 size = to_int3(op.kernel.size);
  const bool serves = input.type == voxel_type_of<T>() && size.x == Size && size.y == Size &&
                      size.z <= Plain::kMostPlanes;
  if (!serves || Plain::shared_bytes(size.z) > queue.limits.shared_bytes) return false;

  if (can_stream_mapped(queue.limits, op.boundary, input, output) &&
      Mapped::shared_bytes(size.z) <= queue.limits.shared_bytes) {
    marching::launch<Mapped>(queue, op, input, output);
  } else {
    marching::launch<Plain>(queue, op, input, output);
  }
  return true;
}

// After the size: the tile's width and height, rows a thread, stages, blocks a multiprocessor.
constexpr std::array kMarchingKernels = {
    &try_marching<float, 3, 128, 32, 4, 2, 2>,  //
    &try_marching<float, 3, 64, 32, 4, 2, 2>,   // For 64 KiB of shared memory.
    &try_marching<float, 4, 64, 32, 4, 2, 3>,   //
    &try_marching<float, 5, 64, 32, 4, 2, 3>,   //
    &try_marching<float, 6, 64, 32, 4, 2, 3>,   //
    &try_marching<float, 7, 64, 32, 4, 2, 2>,   //
    &try_marching<float, 8, 64, 32, 4, 2, 2>,   //
    &try_marching<float, 9, 64, 32, 4, 2, 2>,   //
    &try_marching<double, 3, 64, 32, 4, 2, 2>,
};

template <class Input>
using TiledShape = tiled::Tuning<Input, 8, 32, 3>;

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
