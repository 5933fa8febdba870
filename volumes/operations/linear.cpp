#include "volfilt/operations/linear.h"

#include <algorithm>
#include <cmath>

#include "volfilt/detail/check_views.h"
#include "volfilt/detail/checks.h"

namespace volfilt {

using namespace detail;

namespace {

/// As wide as the widest Gaussian taps.
constexpr double kMaxRecursiveSigma = kMaxRadius / 4.0;

void check_kernel_size(Index3 size) {
  for (int axis = 0; axis < 3; ++axis) {
    if (size[axis] < 1) {
      throw InvalidArgument(text("the kernel is empty along ", axis_name(axis)));
    }
    if (size[axis] / 2 > kMaxRadius) {
      throw InvalidArgument(text("the kernel's radius along ", axis_name(axis), " is ",
                                 size[axis] / 2, " voxels, and the limit is ", kMaxRadius));
    }
  }
}

void check_weights(const std::vector<double>& weights) {
  if (!std::all_of(weights.begin(), weights.end(), [](double w) { return std::isfinite(w); })) {
    throw InvalidArgument("the kernel holds NaN or infinity");
  }
}

Index3 tap_counts(const Separable& separable) {
  Index3 counts;
  for (int axis = 0; axis < 3; ++axis) {
    counts[axis] = static_cast<std::int64_t>(separable.taps[axis].size());
  }
  return counts;
}

Reach kernel_reach(Index3 size, Boundary boundary) {
  return {{size.x / 2, size.y / 2, size.z / 2}, boundary == Boundary::Wrap};
}

}  // namespace

void Separable::validate() const {
  check_kernel_size(tap_counts(*this));
  for (const Taps& axis_taps : taps) check_weights(axis_taps);
}

Reach Separable::reach() const {
  return kernel_reach(tap_counts(*this), boundary);
}

std::string Separable::describe() const {
  return text("separable, radius ", listed(reach().halo), ", ", to_string(boundary));
}

void Convolve::validate() const {
  check_kernel_size(kernel.size);
  if (kernel.size.product() != static_cast<std::int64_t>(kernel.weights.size())) {
    throw InvalidArgument(text("a ", to_string(kernel.size), " kernel needs ",
                               kernel.size.product(), " weights, not ", kernel.weights.size()));
  }
  check_weights(kernel.weights);
}

Reach Convolve::reach() const {
  return kernel_reach(kernel.size, boundary);
}

std::string Convolve::describe() const {
  const char* how = method == Method::Auto ? "" : method == Method::Fft ? " by FFT" : " directly";
  return text("convolve", how, ", kernel ", to_string(kernel.size), ", ", to_string(boundary));
}

void RecursiveGaussian::validate() const {
  if (axis < 0 || axis > 2) throw InvalidArgument(text("there is no axis ", axis));
  if (order < 0 || order > 2)
    throw InvalidArgument(text("the order must be 0, 1 or 2, not ", order));
  check_finite(gain, "the gain");
  if (!(sigma > 0 && sigma <= kMaxRecursiveSigma)) {
    throw InvalidArgument(text("a recursive Gaussian needs a sigma above 0 and up to ",
                               kMaxRecursiveSigma, " voxels, not ", sigma));
  }
}

Reach RecursiveGaussian::reach() const {
  Reach reach;
  reach.whole.at(axis) = true;
  return reach;
}

std::string RecursiveGaussian::describe() const {
  return text("recursive Gaussian along ", axis_name(axis), ", sigma ", sigma, " voxels",
              order == 0 ? "" : text(", order ", order));
}

void MaskedBlur::validate() const {
  blur.validate();
  for (const Taps& taps : blur.taps) {
    if (*std::min_element(taps.begin(), taps.end()) < 0 || taps[taps.size() / 2] == 0) {
      throw InvalidArgument("a masked blur needs a positive centre tap, and no negative one");
    }
  }
  if (mask) check_view(mask->view, "mask");
}

std::string MaskedBlur::describe() const {
  return text(blur.describe(), mask ? ", in a mask" : "", ignore_nan ? ", ignoring NaN" : "");
}

}  // namespace volfilt
