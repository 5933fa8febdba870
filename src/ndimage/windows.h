#pragma once

#include <vector>

#include "volfilt/detail/any_operation.h"
#include "volfilt/detail/components.h"

// The engine's own filters, with the faces and the windows that SciPy gives them.
namespace volfilt::ndimage {

using Offsets = std::vector<Index3>;

/// What lies beyond the faces.
struct Beyond {
  Boundary boundary;
  double fill;  ///< In place of the zero rule's 0. If it selects, the input's type holds it.
};

/// Each output is that of the convolution at `shift` from it.
detail::AnyOperation convolution(Separable taps, Index3 shift, Beyond beyond);
detail::AnyOperation convolution(Kernel kernel, Index3 shift, Beyond beyond);

/// The offsets differ, and come in the order of memory. Ranks count from 0.
detail::AnyOperation rank(const Offsets& footprint, std::int64_t rank, Beyond beyond,
                          VoxelType type);

/// For a box of these offsets.
detail::Operations extreme_of_box(const Box& box, bool is_greatest, Beyond beyond, VoxelType type);

/// Whether any, or else all, of the voxels of a mask at these offsets are set. It can do so several
/// times in a row only if 0 is among them.
detail::AnyOperation any_or_all(const Offsets& footprint, bool is_all, bool is_set_beyond,
                                int times);

/// Numbers the components of a mask of bytes, in int32.
detail::AnyOperation numbering(detail::Connectivity connectivity);

}  // namespace volfilt::ndimage
