#pragma once

#include <optional>
#include <string>

#include "volfilt/detail/any_operation.h"
#include "volfilt/run.h"

namespace volfilt::engine {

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

/// True once in each process. An obstacle lasts, so it is reported only once.
bool is_first_to_tell();

}  // namespace volfilt::engine
