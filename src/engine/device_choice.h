#pragma once

#include <functional>
#include <optional>
#include <string>

#include "volfilt/detail/any_operation.h"
#include "volfilt/run.h"

namespace volfilt::engine {

/// Throws `InvalidArgument` if the cap on threads or on GPU memory is negative.
void check_caps(const RunOptions& options);

/// The estimated seconds that a started GPU saves over the caller's threads. Negative if the CPU
/// is quicker.
double gpu_saving(const detail::Operations& operations, const Workload& work);

/// Whether a saving pays for starting CUDA.
bool pays_for_starting(double saving);

struct GpuChoice {
  std::optional<int> index;
  std::string obstacle = {};  ///< Why this process cannot use a GPU that is there and would pay.
};

/// The GPU that `auto` should use for work on which it saves `saving` seconds, if any.
///
/// CUDA is started once the savings forgone in this process would have paid for it. So a small job
/// never waits for it, and a loop of small jobs still gets there.
GpuChoice choose_gpu(double saving);

/// Calls `work(index)` with the GPU that `choose_gpu` gives, and returns whether that did the work.
/// If a GPU would have paid but could not be used, `fallback` gets the reason.
bool try_on_gpu(double saving, std::string& fallback, const std::function<void(int)>& work);

}  // namespace volfilt::engine
