#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "volfilt/description.h"
#include "volfilt/detail/bias_fit.h"
#include "volfilt/detail/task.h"
#include "volfilt/detail/traits.h"

namespace volfilt::detail {

/// Divides a volume by the bias field that N4 fits to it. The fit takes the voxels that are
/// positive and finite, in the mask, and of a confidence above 0. A run that finds none throws
/// `UnfitData`.
struct BiasCorrection {
  BiasSettings settings;
  std::optional<Placed> mask = {};
  std::optional<Placed> confidence = {};  ///< Each voxel's weight in the fit of the spline.
  std::optional<SideOutput> field = {};

  /// If set, a run leaves here the fit of its last frame, for which it waits on a GPU.
  std::shared_ptr<FittedBias> fitted = {};

  std::string step = "n4";  ///< For messages.
  Slot slot = {};           ///< From `Draft::take_slot`, unless nothing else in the run measures.

  /// Throws `InvalidArgument` unless it can run on a volume of this size.
  void check_for(Index3 size) const;

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  Traits traits() const;
  void enqueue(const Task& task) const;
};

/// Sets the control points and the padding for knots that lie `distance` mm apart, as ANTs does.
void space_knots(BiasSettings& settings, double distance, const recipes::Grid& grid);

}  // namespace volfilt::detail
