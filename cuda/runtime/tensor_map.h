#pragma once

#include <cuda.h>

#include "volfilt/view.h"

namespace volfilt::gpu {

/// Whether the code that runs on the current device was compiled for Hopper or later. Older PTX can
/// run on a newer chip, so the chip alone does not tell.
bool has_tensor_copies();

/// Describes `volume` to the tensor copy engine, for tiles of one slice. Its rows must start on
/// 16-byte boundaries. Beyond its faces the engine reads zeros.
CUtensorMap map_tensor(const ConstView& volume, int tile_columns, int tile_rows);

}  // namespace volfilt::gpu
