#pragma once

#include <cstdint>

#include "volfilt/operations.h"

namespace volfilt {

// Sigma is in voxels and variance in voxels squared. All taps sum to 1. A negative or NaN width, or
// one that needs a radius above `kMaxRadius`, throws `InvalidArgument`.

/// The discrete Gaussian exp(-t) I_n(t) with t = sigma^2, whose variance is t at any width. It is
/// cut where its tails hold 1e-4.
Taps discrete_gaussian_taps(double sigma);

/// The continuous Gaussian, sampled out to 4 sigma as in SciPy.
Taps sampled_gaussian_taps(double sigma);

/// The limits of `itk::GaussianOperator`, at the defaults of ITK's discrete Gaussian filter.
struct ItkGaussianLimits {
  double maximum_error = 0.01;
  std::int64_t maximum_kernel_width = 32;  ///< Despite ITK's name for it, a cap on the radius.
};

struct ItkGaussianTaps {
  Taps taps;
  bool cut_short = false;  ///< The cap was reached, so the blur is narrower than was asked for.
};

/// The taps of `itk::GaussianOperator`, with its approximations but without its overflow.
ItkGaussianTaps itk_gaussian_taps(double variance, const ItkGaussianLimits& limits = {});

}  // namespace volfilt
