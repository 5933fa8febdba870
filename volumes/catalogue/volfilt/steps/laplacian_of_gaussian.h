#pragma once

#include <cmath>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/radiomics.h"

namespace volfilt::steps {

struct LaplacianOfGaussian {
  enum class Units { Mm, Vox };
  static constexpr const char* kName = "laplacian-of-gaussian";

  Lengths sigma = {};
  double cutoff = 4;
  Units units = Units::Mm;
  bool scale_normalize = false;
  std::optional<Index3> riesz = {};
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    using Self = LaplacianOfGaussian;
    return {
        "Convolve with the Laplacian of a Gaussian, as the IBSI defines it",
        "The kernel is the analytic one, sampled.",
        {parameter("sigma", &Self::sigma, kinds::width(), "The standard deviation. 0 drops an axis")
             .required(),
         parameter("cutoff", &Self::cutoff, kinds::number(kinds::Allowed::Positive),
                   "How many sigmas the kernel reaches"),
         parameter("units", &Self::units, kinds::choice<Units>("Units", "unit", {"mm", "vox"}),
                   "The result is per the square of this. The IBSI's maps are per voxel"),
         parameter("scale-normalize", &Self::scale_normalize, kinds::flag(),
                   "Multiply by the square of sigma, as PyRadiomics does"),
         parameter("riesz", &Self::riesz, kinds::indices(0),
                   "Then take the Riesz transform of these orders"),
         boundary_parameter(&Self::boundary)},
        {"ct.nii.gz -o log.nii.gz laplacian-of-gaussian --sigma 3 --scale-normalize",
         "ct.nii.gz -o steered.nii.gz laplacian-of-gaussian --sigma 2,2,0 --units vox --riesz "
         "1,0,0"}};
  }

  void check() const { detail::check_positive(cutoff, "`cutoff`"); }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    SumOverAxes sum;
    auto& [blur, curvatures] = sum.pair;
    blur.boundary = boundary;
    Spectral spectral{0, riesz.value_or(Index3{})};
    for (int axis = 0; axis < 3; ++axis) {
      const double spacing = draft.grid().spacing[axis];
      const double width = sigma[axis].in_voxels(spacing);
      check_not_negative(width, "`sigma`");
      spectral.along[axis] = width > 0 && draft.image().size[axis] > 1;
      if (!spectral.along[axis]) continue;
      if (width < kNarrowest)
        draft.warn(
            text("below ", kNarrowest,
                 " voxels, sigma is too narrow to sample, and a flat region will not give 0"));
      const double scale = scale_normalize      ? width * width
                           : units == Units::Mm ? 1 / (spacing * spacing)
                                                : 1;
      sample(width, scale, blur.taps[axis], curvatures[axis]);
    }
    if (spectral.along == std::array{false, false, false})
      throw InvalidArgument("`sigma` must be above 0 along an axis of several voxels");
    if (spectral.riesz == Index3{}) return draft.add(sum);
    const Index3 halo = sum.reach().halo;
    add_in_frequency(spectral, boundary, std::max({halo.x, halo.y, halo.z}), draft,
                     [&] { draft.add(sum); });
  }

 private:
  static constexpr double kNarrowest = 0.7;

  /// The Gaussian, and its second derivative times `scale`.
  void sample(double width, double scale, Taps& bell, Taps& curvature) const {
    const double reach = std::floor(cutoff * width + 0.5);
    if (!(reach <= kMaxRadius))
      throw InvalidArgument(
          detail::text("the kernel's radius is ", reach, " voxels, and the limit is ", kMaxRadius));
    bell.clear();
    for (auto i = static_cast<int>(-reach); i <= reach; ++i) {
      const double squared = std::pow(i / width, 2);
      bell.push_back(std::exp(-squared / 2) / (std::sqrt(2 * M_PI) * width));
      curvature.push_back(bell.back() * (squared - 1) / (width * width) * scale);
    }
  }
};

}  // namespace volfilt::steps
