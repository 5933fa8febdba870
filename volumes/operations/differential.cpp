#include "volfilt/operations/differential.h"

#include "volfilt/detail/checks.h"
#include "volfilt/operations/linear.h"

namespace volfilt {

using namespace detail;

namespace {

void check_scale(double sigma, const Spacing& spacing) {
  check_positive(sigma, "sigma");
  for (int axis = 0; axis < 3; ++axis) {
    check_positive(spacing[axis], "the voxel spacing");
    RecursiveGaussian{axis, sigma / spacing[axis]}.validate();
  }
}

}  // namespace

void GradientMagnitude::validate() const {
  for (const double factor : scale) check_finite(factor, "the scale of a derivative");
}

std::string GradientMagnitude::describe() const {
  return text("gradient magnitude, ", to_string(boundary));
}

void GaussianDerivative::validate() const {
  check_scale(sigma, spacing);
  check_finite(gain, "the gain");
}

std::string GaussianDerivative::describe() const {
  return text(measure == Measure::Laplacian ? "Laplacian" : "gradient magnitude",
              " of the recursive Gaussian, sigma ", sigma, " mm");
}

void Vesselness::validate() const {
  if (sigmas.empty()) throw InvalidArgument("vesselness needs at least one sigma");
  for (const double sigma : sigmas) check_scale(sigma, spacing);
  check_not_negative(objectness.alpha, "alpha");
  check_not_negative(objectness.beta, "beta");
  check_not_negative(objectness.gamma, "gamma");
  if (objectness.dimension < 0 || objectness.dimension > 2) {
    throw InvalidArgument("the object's dimension must be below the image's, and not negative");
  }
}

std::string Vesselness::describe() const {
  return text("vesselness at ", sigmas.size(), sigmas.size() == 1 ? " scale" : " scales");
}

}  // namespace volfilt
