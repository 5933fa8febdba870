#pragma once

#include <algorithm>

#include "engine/chain.h"

namespace volfilt::engine {

/// How a region is cut along z.
struct SlabPlan {
  Box region;
  std::int64_t thickness = 1;

  // Across a bus, each slab in flight has a slot that holds its input and its output.
  int slots = 0;
  std::int64_t slot_input_bytes = 0;
  std::int64_t slot_output_bytes = 0;

  std::int64_t working_bytes = 0;  ///< What the chain allocates while it makes one slab.

  std::int64_t count() const { return (region.size.z + thickness - 1) / thickness; }

  /// Past the last, it goes on with the next frame's first.
  Box slab(std::int64_t i) const {
    const std::int64_t first = region.begin.z + i % count() * thickness;
    return region.with_range(2, first, std::min(first + thickness, region.end().z));
  }

  std::int64_t slot_bytes() const { return slot_input_bytes + slot_output_bytes; }
  std::int64_t bytes() const { return slots * slot_bytes() + working_bytes; }
};

/// Slabs that are thick enough to waste little work on halos, and need little working memory.
SlabPlan plan_in_place(const Chain& chain, const detail::Executor& executor, const Box& region);

/// For a chain that is one `Measure`. It needs more than `budget` bytes only if one slice does.
SlabPlan plan_measurement(const Chain& chain, const detail::Executor& executor,
                          std::int64_t budget);

/// Slabs that are thin enough for transfers to overlap. The plan needs more than `budget` bytes
/// only if the smallest possible one does, and then it is that one.
SlabPlan plan_across_bus(const Chain& chain, const detail::Executor& executor, const Box& region,
                         std::int64_t frames, std::int64_t budget);

}  // namespace volfilt::engine
