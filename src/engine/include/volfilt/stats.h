#pragma once

#include <optional>

#include "volfilt/affine_map.h"
#include "volfilt/run.h"
#include "volfilt/run_on_stream.h"

namespace volfilt {

/// The figures of one label. Those from `mean` to `median` leave NaN out, and are NaN if no voxel
/// is left.
struct RegionStats {
  std::optional<std::int64_t> label;  ///< Unset for a whole image.
  std::int64_t voxels = 0;
  double volume = 0;  ///< In mm³.
  double mean = 0;
  double sd = 0;  ///< The variance is divided by n.
  double min = 0;
  double max = 0;
  double median = 0;
  PerAxis centroid = {};  ///< The mean place of the voxels, in mm.
  Box bounds;
};

struct StatsReport {
  std::vector<RegionStats> regions;  ///< By ascending label.
  Device device;                     ///< As in `RunReport`, like `fallback`.
  std::string fallback;
};

/// Measures an image in host memory under each label but 0, or as a whole.
///
///     for (const RegionStats& organ : stats(ct, organs, to_space).regions) ...
///
/// The views have one box and any types, and `to_space` takes an index to mm. Throws `UnfitData`
/// unless the labels are whole and fit int64. No figure depends on the device or the threads. Of
/// the options, `progress` and `check_input` are not used.
StatsReport stats(const ConstView& image, const std::optional<ConstView>& labels = {},
                  const AffineMap& to_space = {}, const RunOptions& options = {});

/// The same for views of the current CUDA device's memory. It waits for `stream`.
std::vector<RegionStats> stats_on_stream(const ConstView& image,
                                         const std::optional<ConstView>& labels,
                                         const AffineMap& to_space, CUstream_st* stream);

}  // namespace volfilt
