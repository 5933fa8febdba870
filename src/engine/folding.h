#pragma once

#include "engine/execute.h"

namespace volfilt::engine {

/// Where the frames are lines or slices, and nothing reaches across them, makes each batch one
/// volume, and changes `operations` and `volume` to match. Otherwise it changes nothing.
void fold_flat_frames(detail::Operations& operations, Frames& batches, Box& volume);

}  // namespace volfilt::engine
