#pragma once

#include <vector>

#include "volfilt/operations/common.h"

namespace volfilt {

/// The length of the gradient, by central differences.
struct GradientMagnitude {
  /// Multiplies each derivative: 1 over the spacing gives it per mm, and 0 leaves its axis out.
  PerAxis scale = {1, 1, 1};
  Boundary boundary = Boundary::Clamp;

  void validate() const;
  Reach reach() const {
    return {{scale[0] != 0, scale[1] != 0, scale[2] != 0}, boundary == Boundary::Wrap};
  }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
};

/// A measure of the derivatives of the recursive Gaussian, per mm.
struct GaussianDerivative {
  enum class Measure { GradientMagnitude, Laplacian };

  Measure measure = Measure::GradientMagnitude;
  double sigma = 1;  ///< In mm.
  Spacing spacing = {1, 1, 1};
  double gain = 1;  ///< Multiplies the result.

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
  std::vector<detail::AnyOperation> local(VoxelType type) const;
};

/// How the eigenvalues of a Hessian are scored, as in `itk::HessianToObjectnessMeasureImageFilter`.
struct Objectness {
  double alpha = 0.5;  ///< Tells the object from one of a dimension more. 0 leaves that test out.
  double beta = 0.5;   ///< Tells it from one of a dimension less.
  double gamma = 5;    ///< Tells it from noise, in the image's units. 0 leaves that test out.
  int dimension = 1;   ///< 0 for blobs, 1 for tubes, 2 for plates.
  bool bright = true;
  bool scaled = true;  ///< Multiplies the score by the largest eigenvalue's magnitude.
};

/// Frangi's measure: the highest objectness over several scales, from the recursive Gaussian's
/// Hessian times sigma squared.
struct Vesselness {
  std::vector<double> sigmas = {1};  ///< In mm.
  Spacing spacing = {1, 1, 1};
  Objectness objectness = {};

  void validate() const;
  Reach reach() const { return kWholeVolume; }
  std::string describe() const;
  detail::Traits traits() const;
  void enqueue(const detail::Task& task) const;
  std::vector<detail::AnyOperation> local(VoxelType type) const;
};

}  // namespace volfilt
