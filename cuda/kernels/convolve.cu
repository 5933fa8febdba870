// Chooses the kernel for a dense convolution.

#include "kernels/dense_marching.cuh"
#include "kernels/dense_tiled.cuh"
#include "kernels/primitives.h"

namespace volfilt::gpu {
namespace {

struct MarchingKernel {
  VoxelType type;
  int size;
  std::int64_t (*shared_bytes)(std::int64_t planes);
  void (*launch)(const Queue&, const Convolve&, const ConstView&, const View&);
};

template <class T, int Size, int... Tuning>
constexpr MarchingKernel marching_kernel() {
  using Shape = marching::Tuning<T, Size, Tuning...>;
  return {voxel_type_of<T>(), Size, Shape::shared_bytes, marching::launch<Shape>};
}

// After the size: the tile's width and height, rows a thread, stages, blocks a multiprocessor.
constexpr MarchingKernel kMarchingKernels[] = {
    marching_kernel<float, 3, 64, 32, 4, 3, 4>(),  marching_kernel<float, 5, 64, 32, 4, 2, 3>(),
    marching_kernel<float, 7, 64, 32, 4, 2, 2>(),  marching_kernel<float, 9, 64, 32, 4, 2, 2>(),
    marching_kernel<double, 3, 32, 32, 4, 3, 4>(),
};

template <class T>
using TiledShape = tiled::Tuning<T, 8, 32, 16, 2>;

}  // namespace

void filter(const Queue& queue, const Convolve& op, const ConstView& input, const View& output) {
  const Index3 size = op.kernel.size;
  for (const MarchingKernel& kernel : kMarchingKernels) {
    if (kernel.type == input.type && kernel.size == size.x && kernel.size == size.y &&
        kernel.shared_bytes(size.z) <= queue.limits.shared_bytes) {
      return kernel.launch(queue, op, input, output);
    }
  }
  visit_real_type(input.type, [&](auto zero) {
    tiled::launch<TiledShape<decltype(zero)>>(queue, op, input, output);
  });
}

std::int64_t scratch_bytes(const Limits& /*limits*/, const Convolve& op, const ConstView& input,
                           const View& /*output*/) {
  return op.kernel.size.product() * size_of(input.type);
}

}  // namespace volfilt::gpu
