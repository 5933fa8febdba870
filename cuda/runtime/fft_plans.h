#pragma once

#include "runtime/queue.h"
#include "volfilt/geometry.h"
#include "volfilt/voxel_type.h"

namespace volfilt::gpu {

enum class FftDirection { Forward, Inverse };

/// Enqueues an unscaled 3D transform of real values, in place, by cuFFT. Each row of `data` has
/// room for `size.x / 2 + 1` complex values. The first transform of each size makes a plan, and
/// waits.
void transform(const Queue& queue, FftDirection direction, VoxelType type, Index3 size, void* data);

void release_fft_plans();

}  // namespace volfilt::gpu
