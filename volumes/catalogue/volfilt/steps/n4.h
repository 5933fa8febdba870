#pragma once

#include "volfilt/detail/bias_correction.h"
#include "volfilt/detail/checks.h"
#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct N4 {
  static constexpr const char* kName = "n4";

  std::optional<SideImage> mask = {};
  std::int64_t shrink = 4;
  std::vector<std::int64_t> iterations = {50, 50, 50, 50};
  double tolerance = 0;
  std::optional<double> spline_distance = {};  ///< In mm.
  std::optional<SideOutput> bias_field = {};

  static detail::Entry entry() {
    using namespace detail;
    using kinds::Allowed;
    return {
        "Remove the smooth bias field of an MR image, by N4",
        "It fits the field to the positive voxels, and divides every voxel by it. The method is "
        "that of ITK, and the defaults are those of ANTs.",
        {parameter("mask", &N4::mask, kinds::mask(), "Fit only where this is neither 0 nor NaN"),
         parameter("shrink", &N4::shrink, kinds::count(),
                   "Fit to every Nth voxel along each axis. A short axis shrinks less"),
         parameter("iterations", &N4::iterations, kinds::counts(),
                   "The most at each level. Each level halves the distance between the "
                   "spline's knots"),
         parameter("tolerance", &N4::tolerance, kinds::number(Allowed::NotNegative),
                   "End a level once the field's change has a coefficient of variation of at "
                   "most this. ITK's default is 0.001"),
         parameter("spline-distance", &N4::spline_distance, kinds::distance(),
                   "Between the knots of the first level, in mm. Without it, one span covers "
                   "each axis"),
         parameter("bias-field", &N4::bias_field, kinds::output(),
                   "Also write the field, by which the image was divided")},
        {"t1.nii.gz -o even.nii.gz n4",
         "t1.nii.gz -o even.nii.gz n4 --mask brain.nii.gz --shrink 2 --iterations 20,10 "
         "--spline-distance 150 --bias-field bias.nii.gz"}};
  }

  void check() const {
    detail::BiasCorrection{settings()}.validate();
    if (spline_distance) detail::check_positive(*spline_distance, "`spline-distance`");
  }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    BiasCorrection op{settings()};
    if (spline_distance) space_knots(op.settings, *spline_distance, draft.grid());
    if (mask) op.mask = place_mask(*mask, draft);
    op.field = bias_field;
    op.step = draft.steps().back().name;
    op.slot = draft.take_slot();
    op.check_for(draft.image().size);
    draft.add(op);
  }

 private:
  detail::BiasSettings settings() const { return {iterations, tolerance, {4, 4, 4}, shrink}; }
};

}  // namespace volfilt::steps
