#pragma once

#include "io/nifti/header.h"
#include "volfilt/affine_map.h"

namespace volfilt::io::nifti {

/// Carries the frequency, phase and slice axes and the slice timing over to a grid of `size`, whose
/// indices `to_stored` takes to the header's. Clears what NIfTI cannot say of that grid.
void regrid_acquisition(Header& header, Index3 size, const AffineMap& to_stored);

/// For a grid in another space, of whose axes and slices none of that holds.
void clear_acquisition(Header& header);

}  // namespace volfilt::io::nifti
