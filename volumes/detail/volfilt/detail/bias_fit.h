#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <vector>

#include "volfilt/detail/statistics.h"
#include "volfilt/view.h"

namespace volfilt::detail {

/// How N4 (Tustison et al., 2010) fits a cubic B-spline to the logarithm of a bias field. The
/// defaults are those of ITK's filter.
struct BiasSettings {
  static constexpr int kMaxBins = 511;
  static constexpr int kMaxLevels = 12;

  /// The most at each level. Each level has twice the spans of the one before it.
  std::vector<std::int64_t> iterations = {50};
  /// A level ends once the coefficient of variation of the field's change is at most this.
  double tolerance = 0.001;
  /// Of the first level, and at least 4. An axis of one voxel ignores it.
  Index3 control_points = {4, 4, 4};
  /// The fit sees every nth voxel, but at least 4 along an axis that has them.
  std::int64_t shrink = 1;
  /// Voxels by which the spline is longer than the volume, half of them at each end.
  Index3 padding = {};

  std::int64_t bins = 200;
  double wiener_noise = 0.01;
  double fwhm = 0.15;  ///< Of the blur that the field gives the histogram of logarithms.
};

/// What a fit found.
struct FittedBias {
  /// The control points of the field's logarithm, with x fastest. An axis of one voxel has one.
  Index3 lattice_size;
  std::vector<float> lattice;
  std::vector<std::int64_t> iterations;  ///< How many ran at each level.
  double convergence = 0;                ///< What the last one compared with the tolerance.
};

/// The primitive that fits a field and divides by it. Its views have one real type, and all have
/// the input's box. The fit is in float32 for either type.
struct BiasFit {
  BiasSettings settings;
  ConstView mask = {};        ///< Of uint8, or with no data.
  ConstView confidence = {};  ///< Of float32, or with no data.
  View field = {};            ///< The same. It is written.

  /// In the executor's memory. It gets the count of the iterations, and then that of the mask's
  /// voxels that have no logarithm.
  Reading* reading = nullptr;
  FittedBias* fitted = nullptr;  ///< In the host's memory, or null.
  std::function<void(double)> checkpoint = {};
};

}  // namespace volfilt::detail
