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
constexpr int kBlocksPerMultiprocessor = 4;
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

  constexpr int lines() const { return sides().x + sides().y + sides().z; }

  /// Of 8 bytes, for the offsets of its lines and then the cells.
  constexpr std::int64_t words(int cell_bytes) const {
    return lines() + divide_up<std::int64_t>(cells() * cell_bytes, 8);
  }

  __device__ int3 output_at(int index) const {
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

/// No sum of three offsets is above 0 with this among them.
constexpr std::int64_t kFilled = detail::Rearrange::Line::kFilled;

/// Lists where each column of a tile's cells lies in the source, then each row, and then each
/// slice.
__device__ void find_offsets(const Source<void>& source, int3 sides, int3 corner,
                             std::int64_t* offsets) {
  for (int i = static_cast<int>(threadIdx.x); i < sides.x + sides.y + sides.z; i += kThreads) {
    const int y = i - sides.x;
    const int z = y - sides.y;
    const int index = source_index(y < 0   ? corner.x + i
                                   : z < 0 ? corner.y + y
                                           : corner.z + z,
                                   y < 0   ? source.size.x
                                   : z < 0 ? source.size.y
                                           : source.size.z,
                                   source.boundary);
    offsets[i] = index < 0 ? kFilled
                           : index * (y < 0   ? 1
                                      : z < 0 ? source.row_pitch
                                              : source.slice_pitch);
  }
}

template <class T, class Real>
__device__ void load_tile(const T* voxels, const std::int64_t* offsets, int3 sides, Real fill,
                          Real* cells) {
  constexpr int kInFlight = 5;
  const std::int64_t* const rows = offsets + sides.x;
  const std::int64_t* const slices = rows + sides.y;
  Stride<kThreads> own(sides);
  for (Real* cell = cells + threadIdx.x; own.at.z < sides.z; cell += kInFlight * kThreads) {
    T loaded[kInFlight];
    bool exists[kInFlight];
    bool is_filled[kInFlight];
#pragma unroll
    for (int i = 0; i < kInFlight; ++i, own.advance()) {
      exists[i] = own.at.z < sides.z;
      const std::int64_t offset =
          exists[i] ? offsets[own.at.x] + rows[own.at.y] + slices[own.at.z] : kFilled;
      is_filled[i] = offset < 0;
      loaded[i] = is_filled[i] ? T{} : __ldg(voxels + offset);
    }
#pragma unroll
    for (int i = 0; i < kInFlight; ++i) {
      if (exists[i]) cell[i * kThreads] = is_filled[i] ? fill : static_cast<Real>(loaded[i]);
    }
  }
}

template <class T, class Real>
__device__ void store_tile(const Target<void>& target, const Layout& layout, int3 corner,
                           const Real (&values)[kOutputsPerThread]) {
  const int3 own = layout.output_at(static_cast<int>(threadIdx.x));
  const int3 first{corner.x + own.x, corner.y + own.y, corner.z + own.z};
  const auto offset_of = [&](int3 at) {
    return at.x + at.y * target.row_pitch + at.z * target.slice_pitch;
  };
  T* const voxel =
      static_cast<T*>(target.data) + blockIdx.y * target.frame_pitch + offset_of(first);
#pragma unroll
  for (int i = 0; i < kOutputsPerThread; ++i) {
    const int3 step = layout.output_at(i * kThreads);
    if (target.contains({first.x + step.x, first.y + step.y, first.z + step.z}))
      voxel[offset_of(step)] = truncated<T>(values[i]);
  }
}

/// The tiles lie in `scratch`, unless they are `Shared`.
template <class Real, bool Shared>
__global__ void __launch_bounds__(kThreads, kBlocksPerMultiprocessor)
    combine_taps(const __grid_constant__ Volumes volumes, const __grid_constant__ Layout layout,
                 const __grid_constant__ TapFormula<Real> formula, const Real fill,
                 const Tiling tiling, std::int64_t* scratch) {
  std::int64_t* const offsets =
      Shared ? shared_memory<std::int64_t>()
             : scratch + (blockIdx.y * gridDim.x + blockIdx.x) * layout.words(sizeof(Real));
  auto* const cells = reinterpret_cast<Real*>(offsets + layout.lines());
  const int3 sides = layout.sides();
  const int3 first = layout.first;
  const int3 origin = volumes.target.origin;
  const auto cell_at = [&](int3 at) { return at.x + sides.x * (at.y + sides.y * at.z); };
  const Real* const own =
      cells + cell_at(layout.output_at(static_cast<int>(threadIdx.x))) - cell_at(first);

  for (std::int64_t index = blockIdx.x; index < tiling.blocks(); index += gridDim.x) {
    const int3 corner = tiling.corner(static_cast<int>(index));
    find_offsets(volumes.source, sides,
                 {origin.x + corner.x + first.x, origin.y + corner.y + first.y,
                  origin.z + corner.z + first.z},
                 offsets);
    __syncthreads();
    visit_type(volumes.from, [&](auto zero) {
      const auto* const voxels = static_cast<const decltype(zero)*>(volumes.source.data);
      load_tile(voxels + blockIdx.y * volumes.source.frame_pitch, offsets, sides, fill, cells);
    });
    __syncthreads();
    Real values[kOutputsPerThread] = {};
    formula(values, [&](int i, int offset) {
      return own[cell_at(layout.output_at(i * kThreads)) + offset];
    });
    visit_type(volumes.to, [&](auto zero) {
      store_tile<decltype(zero)>(volumes.target, layout, corner, values);
    });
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
  const std::int64_t words = layout.words(sizeof(Real));
  const std::int64_t bytes = 8 * words;
  const bool fits = bytes <= queue.limits.shared_bytes;
  const Launcher launcher(queue, fits ? combine_taps<Real, true> : combine_taps<Real, false>,
                          kThreads, fits ? static_cast<int>(bytes) : 0);
  const std::int64_t most = fits ? launcher.resident_blocks() : kUsualScratch / bytes;
  const auto blocks = std::clamp<std::int64_t>(most / queue.frames(), 1, tiling.blocks());
  const auto scratch =
      fits ? nullptr : allocate_array<std::int64_t>(queue, queue.frames() * blocks * words);
  launcher(blocks,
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
