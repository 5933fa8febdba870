#pragma once

#include "runtime/queue.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::gpu {

/// Convolution by overlap and save. A NaN or an infinity would spoil its whole block, so it is
/// transformed as zero, and the outputs that the kernel spreads it to are made NaN afterwards.
void convolve_by_fft(const Queue& queue, const Convolve& op, const ConstView& input,
                     const View& output);

std::int64_t fft_scratch_bytes(const Convolve& op, const View& output);

}  // namespace volfilt::gpu
