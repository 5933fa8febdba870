#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/gaussian_derivative.h"

namespace volfilt::steps {

struct Gaussian {
  using Method = recipes::Gaussian::Method;
  static constexpr const char* kName = "gaussian";

  std::optional<Lengths> sigma = {};
  std::optional<Lengths> fwhm = {};
  std::optional<Method> method = {};
  Boundary boundary = Boundary::Clamp;
  std::optional<SideImage> mask = {};
  bool ignore_nan = false;
  std::optional<Index3> order = {};

  static detail::Entry entry() {
    using namespace detail;
    const auto methods = kinds::choice<Method>("GaussianMethod", "method",
                                               {"discrete", "sampled", "itk", "recursive"});
    return {
        "Blur with a Gaussian",
        "",
        {parameter("sigma", &Gaussian::sigma, kinds::width(),
                   "The standard deviation. 0 leaves an axis alone")
             .positional(),
         parameter("fwhm", &Gaussian::fwhm, kinds::width(),
                   "The full width at half maximum, in place of `sigma`"),
         parameter("method", &Gaussian::method, methods,
                   "The default is discrete with `sigma`, which has the exact variance, and "
                   "sampled with `fwhm` or `order`, as in SciPy, SPM and FSL. The recursive one is "
                   "approximate, and as quick at any width"),
         boundary_parameter(&Gaussian::boundary),
         parameter("mask", &Gaussian::mask, kinds::mask(),
                   "Average only where this is neither 0 nor NaN. The rest becomes 0"),
         parameter("ignore-nan", &Gaussian::ignore_nan, kinds::flag(),
                   "Treat NaN as missing: it stays, and does not spread"),
         parameter(
             "order", &Gaussian::order, kinds::indices(0),
             "Give the derivative per mm of this order along each axis, towards higher indices")},
        {"t1.nii.gz -o smooth.nii.gz gaussian --fwhm 6",
         "bold.nii.gz -o smooth.nii.gz gaussian --fwhm 6 --mask brain.nii.gz",
         "ct.mha -o in_plane.mha gaussian --sigma 1.5,1.5,0",
         "ct.mha -o scipy.mha gaussian --sigma 2vox --method sampled --boundary reflect",
         "ct.mha -o slope.mha gaussian --sigma 2 --order 0,1,0"}};
  }

  bool derives() const { return order && *order != Index3{}; }

  void check() const {
    if (sigma.has_value() == fwhm.has_value())
      throw detail::WrongOptions("give either `sigma` or `fwhm`");
    if (derives() && (mask || ignore_nan))
      throw InvalidArgument("a derivative takes neither `mask` nor `ignore-nan`");
    if (method != Method::Recursive) return;
    if (boundary != Boundary::Clamp)
      throw InvalidArgument("`method=recursive` has only `boundary=clamp`");
    if (mask || ignore_nan)
      throw InvalidArgument("`method=recursive` takes neither `mask` nor `ignore-nan`");
  }

  void add_to(detail::Draft& draft) const {
    auto blur = sigma ? recipes::Gaussian{*sigma} : recipes::Gaussian::of_fwhm(*fwhm);
    blur.method = method.value_or(derives() ? Method::Sampled : blur.method);
    blur.boundary = boundary;
    if (derives()) return draft.add(detail::gaussian_derivative(blur, *order, draft.grid()));
    blur.ignore_nan = ignore_nan;
    if (mask) {
      const detail::Placed placed = place_mask(*mask, draft);
      blur.mask = placed.side;
      blur.to_mask = placed.to_side;
    }
    draft.add(blur.make_for(draft.grid()));
  }
};

}  // namespace volfilt::steps
