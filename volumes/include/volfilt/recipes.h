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

/// A recipe that takes a grid leaves out any axis of one voxel.
struct Grid {
  Index3 size;
  Spacing spacing = {1, 1, 1};
};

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
  std::optional<Lattice> to_mask = {};

  /// The blur that has this full width at half maximum. It is the sampled one, as in SPM, FSL and
  /// nilearn: near a voxel, the discrete one has that variance but a narrower peak.
  static Gaussian of_fwhm(std::array<Length, 3> fwhm);

  Step make(const Spacing& spacing) const;
  Step make_for(const Grid& grid) const;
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

/// Along x, y and z. A ball's in mm holds exactly the voxels within that distance, and a box's is
/// rounded to the nearest voxel.
using Radius = std::array<Length, 3>;
inline constexpr Radius kOneVoxel = {voxels(1), voxels(1), voxels(1)};

struct Mean {
  Radius radius = kOneVoxel;
  Boundary boundary = Boundary::Clamp;

  Step make(const Grid& grid) const;
};

struct Median {
  Radius radius = kOneVoxel;

  Step make(const Grid& grid) const;
};

struct Morphology {
  enum class Kind { Dilate, Erode, Open, Close };

  Kind kind = Kind::Dilate;
  Radius radius = kOneVoxel;
  volfilt::Morphology::Shape shape = volfilt::Morphology::Shape::Box;
  std::int64_t iterations = 1;
  bool is_likely_mask = false;  ///< Then a vast ball gets no warning, as it takes no longer.

  Step make(const Grid& grid) const;
};

/// Central differences per mm, after a discrete Gaussian if there is a sigma.
struct Derivative {
  using Measure = GaussianDerivative::Measure;

  Measure measure = Measure::GradientMagnitude;
  std::array<Length, 3> sigma = {};
  Boundary boundary = Boundary::Clamp;

  Step make(const Grid& grid) const;
};

struct Unsharp {
  std::array<Length, 3> sigma = {mm(1), mm(1), mm(1)};
  double amount = 0.5;
  double threshold = 0;

  Step make(const Grid& grid) const;
};

/// In a single slice the object's dimension counts within the slice, as for ITK's 2D images.
struct Vesselness {
  std::vector<double> sigmas = {1, 2, 4};  ///< In mm.
  Objectness objectness = {};

  Step make(const Grid& grid) const;
};

struct Bilateral {
  std::array<Length, 3> sigma = {mm(4), mm(4), mm(4)};
  double range_sigma = 50;
  double radius_in_sigmas = 2.5;

  Step make(const Grid& grid) const;
};

struct Diffusion {
  std::int64_t iterations = 5;
  double conductance = 1;
  std::optional<double> time_step = {};  ///< Unset, it is the smallest spacing over 16.

  Step make(const Grid& grid) const;
};

/// It pads as ITK 5.4 does: by half the kernel on each side, and then to a size that has no prime
/// factor above `greatest_prime_factor`.
struct Deconvolution {
  Kernel kernel;
  std::int64_t iterations = 10;
  bool normalize = false;
  Boundary boundary = Boundary::Clamp;
  int greatest_prime_factor = 13;

  Step make(const Grid& grid) const;
  /// Unlike ITK, refuses a kernel whose sum is not positive, and warns of a negative weight.
  Step make_for_a_blur(const Grid& grid) const;
};

/// Each map takes a voxel's index to its place in space. The field's vectors are in that space too.
struct Warp {
  VectorField field;
  AffineMap field_to_space;
  AffineMap input_to_space;
  AffineMap output_to_space;
  volfilt::Warp::Interpolation interpolation = volfilt::Warp::Interpolation::Linear;
  double outside = 0;

  Step make() const;
};

}  // namespace volfilt::recipes
