#pragma once

#include <string>
#include <variant>
#include <vector>

#include "volfilt/operations/differential.h"
#include "volfilt/operations/linear.h"
#include "volfilt/operations/restoring.h"
#include "volfilt/operations/selecting.h"
#include "volfilt/operations/warp.h"

namespace volfilt {

/// A change of voxel type. To an integer it rounds to nearest (ties to even) and saturates, and NaN
/// becomes 0. A run ends with one to its output's type, so a pipeline needs it only in between.
struct Convert {
  VoxelType type = VoxelType::Float32;

  Convert turned() const { return *this; }

  void validate() const {}
  Reach reach() const { return {}; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// These stay fifteen. Later steps, and those that change the grid or measure, go in a `Program`.
using Operation = std::variant<Separable, Convolve, RecursiveGaussian, MaskedBlur, Median,
                               Morphology, GradientMagnitude, GaussianDerivative, Vesselness,
                               Unsharp, Bilateral, Diffusion, Deconvolve, Warp, Convert>;

/// Operations that run one after the other. An empty pipeline copies.
using Pipeline = std::vector<Operation>;

/// Throws `InvalidArgument` if the operation cannot run.
void validate(const Operation& operation);

Reach reach_of(const Operation& operation);

/// The second volume that it reads, or null.
const SideVolume* side_volume_of(const Operation& operation);

/// Whether it only picks among its input's values, and so is exact in any type.
bool selects(const Operation& operation);

/// Whether it makes no new value, so that the input's type holds the result and labels stay labels.
bool keeps_values(const Operation& operation);

/// One line for a log, such as "separable, radius 5,5,2, clamp".
std::string describe(const Operation& operation);

/// The part of `volume` that is read to make `region`. Filtering that part as if it were the whole
/// volume gives the same voxels in `region`.
Box input_region(const Reach& reach, const Box& region, const Box& volume);
Box input_region(const Pipeline& pipeline, const Box& region, const Box& volume);

}  // namespace volfilt
