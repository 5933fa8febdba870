#pragma once

#include "volfilt/operations.h"
#include "volfilt/view.h"

namespace volfilt::cpu {

/// Needs `has_fft()`. An output is NaN just where its kernel covers a voxel that is not finite.
void convolve_by_fft(const Convolve& operation, const ConstView& input, const View& output);

}  // namespace volfilt::cpu
