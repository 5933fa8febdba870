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

std::int64_t scratch_bytes(const Limits& limits, const Separable& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const Convolve& op, const ConstView& input,
                           const View& output);
std::int64_t scratch_bytes(const Limits& limits, const RecursiveGaussian& op,
                           const ConstView& input, const View& output);

void map(const Queue& queue, const detail::Formula& formula, const detail::Operands& operands,
         const View& output);

using VoxelCount = unsigned long long;  // The type of CUDA's 64-bit atomics.

/// Adds the voxels that saturate to `*saturated`, unless that is null.
void convert(const Queue& queue, const ConstView& input, const View& output, VoxelCount* saturated);

}  // namespace volfilt::gpu
