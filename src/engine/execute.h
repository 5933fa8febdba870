#pragma once

#include "engine/chain.h"
#include "engine/progress.h"
#include "volfilt/run.h"

// Plans a chain and runs its stages. Each input holds what its output reads of the chain's volume.
// What was done is added to `report`.
namespace volfilt::engine {

using Frames = std::vector<Frame>;

/// Enqueues one slab, on an executor that reaches both views.
void evaluate_in_place(detail::Executor& executor, const Chain& chain, const ConstView& input,
                       const View& slab, detail::Reading* readings,
                       const detail::Checkpoint& checkpoint = {}, std::int64_t frame = 0);

/// For an executor that works in host memory.
void run_in_place(detail::Executor& executor, const Chain& chain, const Frames& frames,
                  const Progress& progress, RunReport& report);

/// For an executor across a bus, of whose memory it takes at most `budget` bytes.
void run_across_bus(detail::RemoteExecutor& executor, std::int64_t budget, const Chain& chain,
                    const Frames& frames, const Progress& progress, RunReport& report);

}  // namespace volfilt::engine
