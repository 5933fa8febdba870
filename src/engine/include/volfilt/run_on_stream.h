#pragma once

#include "volfilt/error.h"
#include "volfilt/operations.h"
#include "volfilt/view.h"

/// What CUDA's `cudaStream_t` points to.
struct CUstream_st;

namespace volfilt {

/// Filters a volume in the current CUDA device's memory, as `run` does one in host memory.
///
///     run_on_stream({blur}, view_of(device_input, size), view_of(device_output, size), stream);
///
/// It enqueues the work on `stream` and returns, and can be captured in a graph. It waits for the
/// GPU only to load a kernel or plan an FFT for the first time. Volumes between operations come
/// from a stream-ordered pool. Rows that start on 16-byte boundaries are the fastest.
void run_on_stream(const Pipeline& pipeline, const ConstView& input, const View& output,
                   CUstream_st* stream);

}  // namespace volfilt
