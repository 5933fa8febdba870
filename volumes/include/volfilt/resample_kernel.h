#pragma once

#include <string>
#include <vector>

#include "volfilt/operations.h"

namespace volfilt {

/// The most weights that resampling makes. Spacings in the wrong unit would ask for far more.
inline constexpr std::int64_t kMaxResampledWeights = std::int64_t{1} << 24;

/// Whether the spacings differ by more than 0.1% along an axis on which the kernel has more than
/// one voxel.
bool needs_resampling(const Kernel& kernel, const Spacing& from, const Spacing& to);

struct ResampledKernel {
  Kernel kernel;
  std::vector<std::string> warnings;  ///< One line each, for the user.
};

/// Shares each weight among the new voxels that its own overlaps, which keeps the sum, be it 0.
/// The centre voxel stays in place. An axis that needs no resampling is untouched, and the others
/// get an odd size. Throws `InvalidArgument` if the result is too large, or cancels to nothing.
ResampledKernel resample_kernel(const Kernel& kernel, const Spacing& from, const Spacing& to);

}  // namespace volfilt
