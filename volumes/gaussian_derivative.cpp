#include "volfilt/detail/gaussian_derivative.h"

#include <cmath>
#include <utility>

#include "volfilt/detail/checks.h"

namespace volfilt::detail {
namespace {

using Method = recipes::Gaussian::Method;

/// As in SciPy, the Gaussian's own derivative is sampled: the Gaussian times a Hermite polynomial.
void sample_derivative(Taps& taps, double sigma, std::int64_t order) {
  const auto centre = static_cast<double>(taps.size() - 1) / 2;
  for (std::size_t i = 0; i < taps.size(); ++i) {
    const double x = (centre - static_cast<double>(i)) / sigma;
    double before = 0;
    double hermite = 1;
    for (std::int64_t n = 0; n < order; ++n)
      before = std::exchange(hermite, x * hermite - static_cast<double>(n) * before);
    taps[i] *= hermite / std::pow(sigma, order);
  }
}

Taps convolved(const Taps& taps, const Taps& other) {
  Taps result(taps.size() + other.size() - 1);
  for (std::size_t i = 0; i < taps.size(); ++i) {
    for (std::size_t j = 0; j < other.size(); ++j) result[i + j] += taps[i] * other[j];
  }
  return result;
}

void take_differences(Taps& taps, std::int64_t order) {
  for (; order > 1; order -= 2) taps = convolved(taps, {1, -2, 1});
  if (order == 1) taps = convolved(taps, {0.5, 0, -0.5});
}

void check(const recipes::Gaussian& blur, std::int64_t order, int axis, const recipes::Grid& grid) {
  const std::int64_t most = blur.method == Method::Recursive ? 2 : kMaxDerivativeOrder;
  if (order < 0 || order > most)
    throw InvalidArgument(text("with this method an `order` is from 0 to ", most, ", not ", order));
  if (order > 0 && grid.size[axis] == 1)
    throw InvalidArgument("an axis of one voxel has no derivative; give it an `order` of 0");
  // Below this, SciPy's radius of four sigmas is 0.
  constexpr double kLeastSigma = 0.125;
  const bool samples = blur.method == Method::Sampled || blur.method == Method::Recursive;
  if (order > 0 && samples && !(blur.sigma[axis].in_voxels(grid.spacing[axis]) >= kLeastSigma)) {
    throw InvalidArgument(text("a derivative needs a sigma of ", kLeastSigma,
                               " voxels or more, or else `method=discrete`"));
  }
}

}  // namespace

recipes::Step gaussian_derivative(const recipes::Gaussian& blur, Index3 order,
                                  const recipes::Grid& grid) {
  for (int axis = 0; axis < 3; ++axis) check(blur, order[axis], axis, grid);
  recipes::Step step = blur.make_for(grid);
  const auto per_mm = [&](int axis) { return std::pow(grid.spacing[axis], -order[axis]); };
  if (blur.method == Method::Recursive) {
    for (Operation& operation : step.pipeline) {
      auto& pass = std::get<RecursiveGaussian>(operation);
      pass.order = static_cast<int>(order[pass.axis]);
      pass.gain = per_mm(pass.axis);
    }
    return step;
  }

  Separable filter = step.pipeline.empty() ? Separable{} : std::get<Separable>(step.pipeline[0]);
  filter.boundary = blur.boundary;
  for (int axis = 0; axis < 3; ++axis) {
    if (order[axis] == 0) continue;
    Taps& taps = filter.taps[axis];
    if (blur.method == Method::Sampled) {
      sample_derivative(taps, blur.sigma[axis].in_voxels(grid.spacing[axis]), order[axis]);
    } else {
      take_differences(taps, order[axis]);
    }
    for (double& tap : taps) tap *= per_mm(axis);
  }
  step.pipeline = {filter};
  return step;
}

}  // namespace volfilt::detail
