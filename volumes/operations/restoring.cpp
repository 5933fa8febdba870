#include "volfilt/operations/restoring.h"

#include <cmath>

#include "volfilt/detail/checks.h"

namespace volfilt {

using namespace detail;

namespace {

double bell(double sigmas) {
  return std::exp(-0.5 * sigmas * sigmas);
}

}  // namespace

void Unsharp::validate() const {
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] != 0) RecursiveGaussian{axis, sigma[axis]}.validate();
  }
  check_finite(amount, "the amount");
  check_not_negative(threshold, "the threshold");
}

Reach Unsharp::reach() const {
  return {{}, false, {sigma[0] != 0, sigma[1] != 0, sigma[2] != 0}};
}

std::string Unsharp::describe() const {
  return text("unsharp mask, sigma ", listed(sigma), " voxels, amount ", amount);
}

Taps Bilateral::distance_weights(int axis) const {
  Taps weights;
  for (std::int64_t offset = -radius[axis]; offset <= radius[axis]; ++offset) {
    weights.push_back(offset == 0 ? 1 : bell(static_cast<double>(offset) / sigma[axis]));
  }
  return weights;
}

Taps Bilateral::range_weights() const {
  Taps weights;
  for (std::int64_t stair = 0; stair < range_steps; ++stair) {
    weights.push_back(
        bell(kRangeSigmas * static_cast<double>(stair) / static_cast<double>(range_steps)));
  }
  return weights;
}

void Bilateral::validate() const {
  check_window(radius);
  for (const double width : sigma) check_not_negative(width, "sigma");
  check_positive(range_sigma, "the range sigma");
  check_count(range_steps, 1, "the number of range steps");
}

std::string Bilateral::describe() const {
  return text("bilateral, radius ", listed(radius), ", range sigma ", range_sigma);
}

void Diffusion::validate() const {
  check_count(iterations, 0, "the number of iterations");
  check_positive(time_step, "the time step");
  check_not_negative(conductance, "the conductance");
  check_not_negative(typical_gradient.value_or(0), "the typical gradient");
  for (const double factor : scale) check_not_negative(factor, "the scale of a difference");
  if (time_step > largest_time_step()) {
    throw InvalidArgument(text("a time step of ", time_step,
                               " is unstable at this spacing; use at most ", largest_time_step()));
  }
}

std::string Diffusion::describe() const {
  return text("diffusion, ", iterations, " steps of ", time_step, ", conductance ", conductance);
}

void Deconvolve::validate() const {
  std::visit([](const auto& op) { op.validate(); }, blur);
  check_count(iterations, 0, "the number of iterations");
  for (int axis = 0; axis < 3; ++axis) {
    check_count(pad_before[axis], 0, "the padding");
    check_count(pad_after[axis], 0, "the padding");
  }
}

std::string Deconvolve::describe() const {
  return text("deconvolve, ", iterations,
              " iterations of: ", std::visit([](const auto& op) { return op.describe(); }, blur));
}

}  // namespace volfilt
