#include "volfilt/recipes.h"

#include <cmath>
#include <limits>
#include <utility>

#include "volfilt/detail/checks.h"
#include "volfilt/gaussian_taps.h"

namespace volfilt::recipes {
namespace {

using detail::axis_name;
using detail::text;

double checked_spacing(double spacing) {
  detail::check_positive(spacing, "the voxel spacing");
  return spacing;
}

std::array<double, 3> sigma_in_voxels(const std::array<Length, 3>& sigma, const Spacing& spacing) {
  std::array<double, 3> result{};
  for (int axis = 0; axis < 3; ++axis) {
    detail::check_not_negative(sigma[axis].value, "sigma");
    result[axis] = sigma[axis].in_voxels(spacing[axis]);
  }
  return result;
}

void divide_by_sum(std::vector<double>& weights) {
  double sum = 0;
  double magnitude = 0;
  for (const double weight : weights) {
    sum += weight;
    magnitude += std::abs(weight);
  }
  // A sum that is only the rounding left over from cancelling weights counts as zero.
  if (std::abs(sum) <= std::numeric_limits<float>::epsilon() * magnitude) {
    throw InvalidArgument("a kernel that sums to 0 cannot be normalized");
  }
  for (double& weight : weights) weight /= sum;
}

Pipeline unless_identity(Separable separable) {
  if (!separable.filters(0) && !separable.filters(1) && !separable.filters(2)) return {};
  return {std::move(separable)};
}

Pipeline recursive_passes(const std::array<double, 3>& sigma, Boundary boundary) {
  if (boundary != Boundary::Clamp) {
    throw InvalidArgument(text("the recursive Gaussian has only the clamp boundary rule, not ",
                               to_string(boundary), "; use the discrete one"));
  }
  Pipeline passes;
  for (int axis = 0; axis < 3; ++axis) {
    if (sigma[axis] == 0) continue;
    passes.emplace_back(RecursiveGaussian{axis, sigma[axis]});
    validate(passes.back());
  }
  return passes;
}

}  // namespace

double Length::in_voxels(double spacing) const {
  return unit == Unit::Voxels || value == 0 ? value : value / checked_spacing(spacing);
}

Gaussian Gaussian::of_fwhm(std::array<Length, 3> fwhm) {
  for (Length& width : fwhm) {
    detail::check_not_negative(width.value, "the FWHM");
    width.value /= kFwhmPerSigma;
  }
  return {fwhm, Method::Sampled};
}

Step Gaussian::make(const Spacing& spacing) const {
  if (mask || ignore_nan) {
    if (method == Method::Recursive) {
      throw InvalidArgument(
          "the recursive Gaussian has negative lobes, so it cannot leave out voxels; use the "
          "discrete one");
    }
    Step step = Gaussian{sigma, method, boundary}.make(spacing);
    const Separable blur =
        step.pipeline.empty() ? Separable{} : std::get<Separable>(step.pipeline[0]);
    step.pipeline = {MaskedBlur{blur, mask, ignore_nan, to_mask}};
    return step;
  }

  const std::array<double, 3> width = sigma_in_voxels(sigma, spacing);
  if (method == Method::Recursive) return {recursive_passes(width, boundary), {}};
  if (method == Method::Itk) {
    ItkGaussian itk;
    for (int axis = 0; axis < 3; ++axis) itk.variance[axis] = width[axis] * width[axis];
    itk.boundary = boundary;
    return itk.make({1, 1, 1});
  }

  const auto taps = method == Method::Discrete ? discrete_gaussian_taps : sampled_gaussian_taps;
  return {unless_identity({{taps(width[0]), taps(width[1]), taps(width[2])}, boundary}), {}};
}

Step Gaussian::make_for(const Grid& grid) const {
  Gaussian in_plane = *this;
  // A single slice has nothing to blur across, and a zero boundary would only dim it.
  for (int axis = 0; axis < 3; ++axis) {
    detail::check_not_negative(sigma[axis].value, "sigma");
    if (grid.size[axis] == 1) in_plane.sigma[axis].value = 0;
  }
  return in_plane.make(grid.spacing);
}

Step ItkGaussian::make(const Spacing& spacing) const {
  Step step;
  Separable blur;
  blur.boundary = boundary;
  for (int axis = 0; axis < 3; ++axis) {
    const double t = variance[axis] / std::pow(checked_spacing(spacing[axis]), 2);
    ItkGaussianTaps made = itk_gaussian_taps(t, {maximum_error[axis], maximum_kernel_width});
    if (made.cut_short) {
      step.warnings.push_back(text("ITK's maximum kernel width of ", maximum_kernel_width,
                                   " cuts the Gaussian short along ", axis_name(axis),
                                   ", so it is narrower than sigma ", std::sqrt(t), " voxels"));
    }
    blur.taps[axis] = std::move(made.taps);
  }
  step.pipeline = unless_identity(std::move(blur));
  return step;
}

Step SeparableConvolution::make() const {
  Separable separable;
  separable.boundary = boundary;
  for (int axis = 0; axis < 3; ++axis) {
    if (!taps[axis].empty()) separable.taps[axis] = taps[axis];
  }
  separable.validate();
  if (normalize) {
    for (Taps& axis_taps : separable.taps) divide_by_sum(axis_taps);
  }
  return {unless_identity(std::move(separable)), {}};
}

Step Convolution::make() const {
  Convolve convolve{kernel, boundary, method};
  convolve.validate();
  if (normalize) divide_by_sum(convolve.kernel.weights);
  return {{std::move(convolve)}, {}};
}

}  // namespace volfilt::recipes
