#pragma once

#include <string>
#include <vector>

#include "engine/slab_plan.h"

namespace volfilt::engine {

/// A part of a chain that runs slab by slab, from one volume in host memory to the next.
struct Stage {
  enum class Cut { AlongZ, AlongY, NotAtAll, OnlyMeasures };

  Cut cut;
  Chain chain;     ///< With y and z exchanged, if `turned`.
  SlabPlan slabs;  ///< Likewise.
  bool turned;
  bool overwrites;  ///< Its input, which the stage before it therefore puts where this one writes.

  /// Such as "4 slabs along z: convert to float32; median, radius 1,1,1".
  std::string describe() const;
};

using Plan = std::vector<Stage>;

/// To make `region` on an executor that works in host memory. The chain is split at each obstacle,
/// so that little memory is needed beside the volumes between stages.
Plan plan_on_host(const Chain& chain, const Box& region, const detail::Executor& executor);

/// For an executor across a bus, of whose memory it takes at most `budget` bytes. The chain is
/// split only as far as it must be, and an operation takes its local form only if it does not fit
/// by itself. Throws `OutOfMemory`, with the amount needed, if nothing fits.
Plan plan_on_remote(const Chain& chain, const Box& region, const detail::Executor& executor,
                    std::int64_t frames, std::int64_t budget);

}  // namespace volfilt::engine
