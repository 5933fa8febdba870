#pragma once

#include "runtime/queue.h"
#include "volfilt/detail/executor.h"

// The GPU's primitives, as `detail::Executor` describes them. No bit of a result depends on the
// views' boxes or pitches, except by FFT.
namespace volfilt::gpu {

void filter(const Queue& queue, const Separable& op, const ConstView& input, const View& output);
void filter(const Queue& queue, const Convolve& op, const ConstView& input, const View& output);
void filter(const Queue& queue, const RecursiveGaussian& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Rank& op, const ConstView& input, const View& output);
void filter(const Queue& queue, const Morphology& op, const ConstView& input, const View& output);
void filter(const Queue& queue, const GradientMagnitude& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const Bilateral& op, const ConstView& input, const View& output);
void filter(const Queue& queue, const detail::DiffusionStep& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::PatchMeans& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Rearrange& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Sample& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::ResampleArgmax& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Distances& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Components& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Relabel& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::BitMorphology& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::Spectral& op, const ConstView& input,
            const View& output);
void filter(const Queue& queue, const detail::BiasFit& op, const ConstView& input,
            const View& output);

inline void filter(const Queue& queue, const detail::Guest& op, const ConstView& input,
                   const View& output) {
  op.on_gpu(queue, input, output);
}

using VoxelCount = detail::Counter;

/// It adds the voxels that saturate to `*saturated`, unless that is null.
void filter(const Queue& queue, const detail::FusedBlur& op, const ConstView& input,
            const View& output, VoxelCount* saturated);
bool can_fuse(const Limits& limits, const detail::FusedBlur& op, const ConstView& input);

bool try_products(const Queue& queue, const detail::SeparablePair& pair, const ConstView& input,
                  const detail::PairOutputs& outputs);
bool try_sum(const Queue& queue, const detail::SeparablePair& pair, const ConstView& input,
             const View& output);

/// Whether a primitive's kernels serve all the frames of a queue. Any other takes one at a time.
template <class Op>
constexpr bool takes_batches(const Op& /*op*/) {
  return !std::is_same_v<Op, detail::ResampleArgmax> &&
         !std::is_same_v<Op, detail::BitMorphology> && !std::is_same_v<Op, detail::Spectral>;
}

inline bool takes_batches(const Convolve& op) {
  return op.method != Convolve::Method::Fft;
}

inline bool takes_batches(const detail::Guest& op) {
  return op.takes_batches;
}

std::int64_t scratch_bytes(const Limits& limits, const detail::Rank& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const Separable& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const Convolve& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const RecursiveGaussian& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const Morphology& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::PatchMeans& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::ResampleArgmax& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::Distances& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::Components& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::BitMorphology& op,
                           const ConstView& input, const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::Spectral& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const detail::BiasFit& op, const ConstView& input,
                           const View& output);

/// The others need only small tables.
template <class Op>
std::int64_t scratch_bytes(const Limits& /*limits*/, const Op& /*op*/, const ConstView& /*input*/,
                           const View& /*output*/) {
  return 0;
}

void map(const Queue& queue, const detail::Formula& formula, const detail::Operands& operands,
         const View& output);

/// Makes `*range`, on the device, hold the values of `volume` too.
void widen_range(const Queue& queue, const ConstView& volume, ValueRange* range);

/// The least box that holds every voxel that is not 0 or NaN. It waits for the stream.
Box mask_bounds(const Queue& queue, const ConstView& mask);

void scan(const Queue& queue, const detail::Scan& scan, const ConstView& slab,
          const ConstView& mask);
void scan_wholeness(const Queue& queue, const ConstView& slab, detail::Reading* reading);
void conclude(const Queue& queue, const detail::Scan& scan);

/// Each adds the voxels that saturate to `*saturated`, unless that is null.
void convert(const Queue& queue, const ConstView& input, const View& output, VoxelCount* saturated);
void pointwise(const Queue& queue, const detail::Terms& terms, VoxelType arithmetic,
               const ConstView& input, const View& output, VoxelCount* saturated);

}  // namespace volfilt::gpu
