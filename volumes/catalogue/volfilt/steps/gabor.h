#pragma once

#include <cmath>
#include <complex>

#include "volfilt/detail/checks.h"
#include "volfilt/detail/radiomics.h"

namespace volfilt::steps {

struct Gabor {
  static constexpr const char* kName = "gabor";

  Lengths sigma = {};
  Lengths wavelength = {};
  double aspect = 1;
  std::optional<double> angle = {};  ///< In degrees, as the next is.
  std::optional<double> angle_step = {};
  std::int64_t planes = 1;
  Pool pool = Pool::Mean;
  Boundary boundary = Boundary::Clamp;

  static detail::Entry entry() {
    using namespace detail;
    const Kind<double> positive = kinds::number(kinds::Allowed::Positive);
    return {
        "Give the modulus of the response to a Gabor filter",
        "It follows the IBSI: the filter lies in each slice of the first two axes, and is not "
        "normalised.",
        {parameter("sigma", &Gabor::sigma, kinds::width(), "The standard deviation along the wave")
             .required(),
         parameter("wavelength", &Gabor::wavelength, kinds::width(), "That of the wave").required(),
         parameter("aspect", &Gabor::aspect, positive,
                   "How many times narrower the filter is across the wave"),
         parameter("angle", &Gabor::angle, kinds::number(),
                   "The wave's direction in degrees, from the first axis towards the second. The "
                   "default is 0"),
         parameter(
             "angle-step", &Gabor::angle_step, positive,
             "In place of `angle`, pool the directions from 0 up to 180 degrees, this far apart"),
         parameter("planes", &Gabor::planes, kinds::count(),
                   "With 3, also pool the planes of each two axes"),
         parameter("pool", &Gabor::pool, pool_kind(), "How directions and planes are combined"),
         boundary_parameter(&Gabor::boundary)},
        {"ct.nii.gz -o stripes.nii.gz gabor --sigma 2 --wavelength 6 --aspect 1.5 --angle 60",
         "ct.nii.gz -o texture.nii.gz gabor --sigma 2 --wavelength 6 --angle-step 45 --planes 3"}};
  }

  void check() const {
    if (angle && angle_step) throw detail::WrongOptions("give `angle` or `angle-step`, not both");
    if (angle_step && !(*angle_step >= 1))
      throw InvalidArgument("`angle-step` must be 1 degree or more");
    if (planes != 1 && planes != 3) throw InvalidArgument("`planes` must be 1 or 3");
    detail::check_positive(aspect, "`aspect`");
  }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    constexpr std::array<std::array<int, 2>, 3> kPlanes = {{{0, 1}, {0, 2}, {1, 2}}};
    const auto angles =
        angle_step ? static_cast<int>(std::ceil(180 / *angle_step * (1 - 1e-12))) : 1;
    const double weight = pool == Pool::Mean ? 1.0 / static_cast<double>(angles * planes) : 1;
    FilterBank bank{{}, {false, pool == Pool::Max}, true};
    for (int plane = 0; plane < planes; ++plane) {
      const auto& listed = draft.image().listed_axes;
      const std::array axes = {listed[kPlanes[plane][0]], listed[kPlanes[plane][1]]};
      for (int i = 0; i < angles; ++i) {
        const double degrees = angle_step ? i * *angle_step : angle.value_or(0);
        for (Kernel& part : kernels(axes, degrees * M_PI / 180, weight, draft))
          bank.filters.push_back({volfilt::Convolve{std::move(part), boundary}});
      }
    }
    draft.add(bank);
  }

 private:
  /// The real part and the imaginary one, out to four sigmas.
  std::array<Kernel, 2> kernels(std::array<int, 2> axes, double radians, double weight,
                                detail::Draft& draft) const {
    constexpr double kSigmas = 4;
    const recipes::Grid grid = draft.grid();
    const std::array direction = {std::cos(radians), std::sin(radians)};
    std::array<double, 2> widths{};
    std::array<double, 2> periods{};
    Index3 radius;
    for (int i = 0; i < 2; ++i) {
      const int axis = axes[i];
      if (grid.size[axis] == 1)
        throw InvalidArgument(
            "a plane of the filter has an axis of one voxel; for a slice, use `planes=1`");
      widths[i] = sigma[axis].in_voxels(grid.spacing[axis]);
      periods[i] = wavelength[axis].in_voxels(grid.spacing[axis]);
      detail::check_positive(widths[i], "`sigma`");
      detail::check_positive(periods[i], "`wavelength`");
      if (2 * std::abs(direction[i]) > periods[i] * (1 + 1e-9))
        draft.warn(
            "the wave is shorter than two voxels along an axis, so it is aliased; resample the "
            "image finer");
      const double reach =
          kSigmas * widths[i] * std::hypot(direction[i], direction[1 - i] / aspect);
      if (!(reach <= kMaxWindowRadius))
        throw InvalidArgument(detail::text("the kernel's radius is ", reach,
                                           " voxels, and the limit is ", kMaxWindowRadius));
      radius[axis] = static_cast<std::int64_t>(std::ceil(reach));
    }

    const Index3 size = radius + radius + Index3{1, 1, 1};
    std::array parts = {Kernel{size, {}}, Kernel{size, {}}};
    for (std::int64_t i = 0; i < size.product(); ++i) {
      const PerAxis at =
          detail::point_at(Index3{i % size.x, i / size.x % size.y, i / size.x / size.y} - radius);
      const double a = at[axes[0]];
      const double b = at[axes[1]];
      const double along = a / widths[0] * direction[0] + b / widths[1] * direction[1];
      const double across = aspect * (b / widths[1] * direction[0] - a / widths[0] * direction[1]);
      const double waves = a / periods[0] * direction[0] + b / periods[1] * direction[1];
      const std::complex value =
          std::polar(weight * std::exp(-(along * along + across * across) / 2), 2 * M_PI * waves);
      parts[0].weights.push_back(value.real());
      parts[1].weights.push_back(value.imag());
    }
    return parts;
  }
};

}  // namespace volfilt::steps
