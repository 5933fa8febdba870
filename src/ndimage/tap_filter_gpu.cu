// A block converts a tile with its apron, and each thread combines the taps for eight outputs.

#include "block/memory.cuh"
#include "kernels/launch.cuh"
#include "kernels/weights.h"
#include "ndimage/kernels.h"
#include "runtime/arrays.h"

namespace volfilt::ndimage {
namespace {

using namespace gpu;

constexpr int kThreads = 256;
constexpr int kOutputsPerThread = 8;
constexpr int kTileBits = 11;
static_assert(kThreads * kOutputsPerThread == 1 << kTileBits);

struct Layout {
  int3 bits;   ///< The logarithms of the tile's sides.
  int3 first;  ///< From an output to the corner of its window.
  int3 apron;

  constexpr int3 tile() const { return {1 << bits.x, 1 << bits.y, 1 << bits.z}; }
  constexpr int3 sides() const {
    return {tile().x + apron.x, tile().y + apron.y, tile().z + apron.z};
  }
  constexpr std::int64_t cells() const { return std::int64_t{sides().x} * sides().y * sides().z; }

  __device__ int3 own_output(int i) const {
    const int index = static_cast<int>(threadIdx.x) + i * kThreads;
    return {index & (tile().x - 1), index >> bits.x & (tile().y - 1), index >> (bits.x + bits.y)};
  }

  /// Doubles the side that adds the fewest cells, once the rows are as long as a warp.
  static Layout of(const Box& window, int3 size) {
    Layout layout{{}, to_int3(window.begin), to_int3(window.size - Index3{1, 1, 1})};
    for (int bit = 0; bit < kTileBits; ++bit) {
      const auto cost = [&](int int3::*axis) {
        const int side = layout.tile().*axis;
        if (side >= size.*axis) return 2.0 + layout.apron.*axis;
        if (axis == &int3::x && side < kLanes) return 0.0;
        return (2.0 * side + layout.apron.*axis) / (side + layout.apron.*axis) - 1;
      };
      ++(layout.bits.*std::min({&int3::x, &int3::y, &int3::z},
                               [&](auto a, auto b) { return cost(a) < cost(b); }));
    }
    return layout;
  }
};

/// Their pitches are in voxels, of the types that the kernel is told.
struct Volumes {
  Source<void> source;
  Target<void> target;
  VoxelType from;
  VoxelType to;
};

template <class T, class Real>
__device__ void load_tile(const Source<void>& source, const Layout& layout, int3 corner, Real fill,
                          Real* cells) {
  const T* const voxels = static_cast<const T*>(source.data) + blockIdx.y * source.frame_pitch;
  const int3 sides = layout.sides();
  for_each_position<kThreads>(sides, 0, sides.x * sides.y * sides.z, [&](int i, int3 at) {
    const int x = source.column(corner.x + at.x);
    const int y = source.row(corner.y + at.y);
    const int z = source.slice(corner.z + at.z);
    const T* const voxel = voxels + (x + y * source.row_pitch + z * source.slice_pitch);
    cells[i] = (x | y | z) < 0 ? fill : static_cast<Real>(__ldg(voxel));
  });
}

template <class T, class Real>
__device__ void store_tile(const Target<void>& target, const Layout& layout, int3 corner,
                           const Real (&values)[kOutputsPerThread]) {
  T* const voxels = static_cast<T*>(target.data) + blockIdx.y * target.frame_pitch;
#pragma unroll
  for (int i = 0; i < kOutputsPerThread; ++i) {
    const int3 own = layout.own_output(i);
    const int3 at{corner.x + own.x, corner.y + own.y, corner.z + own.z};
    if (target.contains(at))
      voxels[at.x + at.y * target.row_pitch + at.z * target.slice_pitch] = truncated<T>(values[i]);
  }
}

/// The tiles lie in `scratch`, unless they are `Shared`.
template <class Real, bool Shared>
__global__ void __launch_bounds__(kThreads)
    combine_taps(const __grid_constant__ Volumes volumes, const __grid_constant__ Layout layout,
                 const __grid_constant__ TapFormula<Real> formula, const Real fill,
                 const Tiling tiling, Real* scratch) {
  Real* const cells = Shared ? shared_memory<Real>()
                             : scratch + (blockIdx.y * gridDim.x + blockIdx.x) * layout.cells();
  const int3 sides = layout.sides();
  const int3 first = layout.first;
  const int3 origin = volumes.target.origin;
  int centres[kOutputsPerThread];
#pragma unroll
  for (int i = 0; i < kOutputsPerThread; ++i) {
    const int3 own = layout.own_output(i);
    centres[i] = own.x - first.x + sides.x * (own.y - first.y + sides.y * (own.z - first.z));
  }

  for (std::int64_t index = blockIdx.x; index < tiling.blocks(); index += gridDim.x) {
    const int3 corner = tiling.corner(static_cast<int>(index));
    visit_type(volumes.from, [&](auto zero) {
      load_tile<decltype(zero)>(volumes.source, layout,
                                {origin.x + corner.x + first.x, origin.y + corner.y + first.y,
                                 origin.z + corner.z + first.z},
                                fill, cells);
    });
    __syncthreads();
    Real values[kOutputsPerThread] = {};
    formula(values, [&](int i, int offset) { return cells[centres[i] + offset]; });
    visit_type(volumes.to, [&](auto zero) {
      store_tile<decltype(zero)>(volumes.target, layout, corner, values);
    });
    __syncthreads();
  }
}

template <class Real>
void launch(const Queue& queue, const TapFilter& op, const ConstView& input, const View& output) {
  constexpr std::int64_t kUsualScratch = 64 << 20;
  const int3 size = to_int3(output.box.size);
  const Layout layout = Layout::of(op.bounds(), size);
  const int3 sides = layout.sides();
  const auto taps = send_weights(queue, taps_on_tile<Real>(op, {sides.x, sides.y, sides.z}));
  const Tiling tiling(size, layout.tile());
  const std::int64_t bytes = layout.cells() * std::int64_t{sizeof(Real)};
  const bool fits = bytes <= queue.limits.shared_bytes;
  const std::int64_t blocks =
      fits ? tiling.blocks()
           : std::clamp<std::int64_t>(kUsualScratch / bytes / queue.frames(), 1, tiling.blocks());
  const auto scratch =
      fits ? nullptr : allocate_array<Real>(queue, queue.frames() * blocks * layout.cells());
  Launcher(queue, fits ? combine_taps<Real, true> : combine_taps<Real, false>, kThreads,
           fits ? static_cast<int>(bytes) : 0)(
      blocks,
      {Source<void>::of(input, op.boundary), target_of<void>(output, input), input.type,
       output.type},
      layout, {op, input.type, taps.get()}, static_cast<Real>(op.fill), tiling, scratch.get());
}

}  // namespace

void on_gpu(const Queue& queue, const TapFilter& op, const ConstView& input, const View& output) {
  visit_real_type(op.arithmetic(input.type),
                  [&](auto zero) { launch<decltype(zero)>(queue, op, input, output); });
}

}  // namespace volfilt::ndimage
