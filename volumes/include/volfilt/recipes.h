#pragma once

#include <array>
#include <string>
#include <vector>

#include "volfilt/operations.h"

/// Each step's parameters, turned into operations. Every front end goes through these.
///
///     recipes::Gaussian blur{{mm(2), mm(2), mm(2)}};
///     run(blur.make({1.0, 1.0, 2.5}).pipeline, input, output);
///
/// `make` throws `InvalidArgument` for parameters that make no sense.
namespace volfilt::recipes {

/// A distance in mm or in voxels.
struct Length {
  enum class Unit { Millimetres, Voxels };

  double value = 0;
  Unit unit = Unit::Millimetres;

  double in_voxels(double spacing) const;
};

constexpr Length mm(double value) {
  return {value, Length::Unit::Millimetres};
}
constexpr Length voxels(double value) {
  return {value, Length::Unit::Voxels};
}

/// A Gaussian's full width at half maximum over its sigma: sqrt(8 ln 2).
inline constexpr double kFwhmPerSigma = 2.3548200450309493;

/// What a recipe makes.
struct Step {
  Pipeline pipeline;
  std::vector<std::string> warnings;  ///< One line each, for the user.
};

/// A Gaussian blur. A sigma of 0 leaves its axis alone.
struct Gaussian {
  enum class Method {
    Discrete,   ///< `discrete_gaussian_taps`
    Sampled,    ///< `sampled_gaussian_taps`
    Itk,        ///< `ItkGaussian` at its defaults
    Recursive,  ///< `RecursiveGaussian`, which needs `Boundary::Clamp`
  };

  std::array<Length, 3> sigma;
  Method method = Method::Discrete;
  Boundary boundary = Boundary::Clamp;
  std::optional<SideVolume> mask = {};  ///< With this or the next, it is a `MaskedBlur`.
  bool ignore_nan = false;

  Step make(const Spacing& spacing) const;
};

/// The blur of `itk::DiscreteGaussianImageFilter`. Warns where the cap on the radius bites.
struct ItkGaussian {
  std::array<double, 3> variance = {};  ///< In mm squared.
  std::array<double, 3> maximum_error = {0.01, 0.01, 0.01};
  std::int64_t maximum_kernel_width = 32;
  Boundary boundary = Boundary::Clamp;

  Step make(const Spacing& spacing) const;
};

/// Convolution with the caller's own taps. An axis without taps is left alone.
struct SeparableConvolution {
  std::array<Taps, 3> taps;
  bool normalize = false;  ///< Divide each axis's taps by their sum.
  Boundary boundary = Boundary::Clamp;

  Step make() const;
};

/// Convolution with the caller's own kernel.
struct Convolution {
  Kernel kernel;
  bool normalize = false;  ///< Divide the kernel by its sum.
  Boundary boundary = Boundary::Clamp;
  Convolve::Method method = Convolve::Method::Auto;

  Step make() const;
};

}  // namespace volfilt::recipes
