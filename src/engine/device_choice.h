#pragma once

#include <optional>

#include "volfilt/run.h"

namespace volfilt::engine {

/// The estimated seconds that a started GPU saves over the current TBB arena. Negative if the CPU
/// is quicker.
double gpu_saving(const Pipeline& pipeline, const Workload& work);

/// Whether a saving pays for starting CUDA.
bool pays_for_starting(double saving);

/// The GPU that `auto` should use for work on which it saves `saving` seconds, if any.
///
/// CUDA is started once the savings forgone in this process would have paid for it. So a small job
/// never waits for it, and a loop of small jobs still gets there.
std::optional<int> choose_gpu(double saving);

}  // namespace volfilt::engine
