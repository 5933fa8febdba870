#pragma once

#include "io/formats.h"
#include "io/nifti/header.h"

namespace volfilt::io::nifti {

/// Sets the affine and the timing of a volume whose size is known: from the sform, or else the
/// qform, or else the spacing alone. Warns if the two forms disagree.
void read_geometry(const Header& header, StoredVolume& volume);

/// Sets the sform, the spacing, the units, the timing and, unless the axes are sheared by more than
/// rounding, the qform.
void write_geometry(const VolumeInfo& info, Header& header);

/// Gives a header the forms, their codes, the spacing and its unit of another's.
void copy_geometry(const Header& from, Header& to);

/// Moves each form, and the spacing, to a grid of `size`, whose indices `to_stored` takes to the
/// header's. A qform that cannot hold the new axes is dropped, or becomes the sform if there is
/// none.
void regrid_geometry(Header& header, Index3 size, const AffineMap& to_stored);

}  // namespace volfilt::io::nifti
