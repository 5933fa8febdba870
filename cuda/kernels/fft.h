#pragma once

#include "runtime/queue.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::gpu {

/// Convolution by overlap and save. A value that cannot be transformed, such as NaN, goes in
/// as zero, and the outputs that the kernel spreads it to are made NaN afterwards.
void convolve_by_fft(const Queue& queue, const Convolve& op, const ConstView& input,
                     const View& output);

std::int64_t fft_scratch_bytes(const Convolve& op, const View& output);

}  // namespace volfilt::gpu
