#pragma once

#include <itkBSplineInterpolateImageFunction.h>
#include <itkLinearInterpolateImageFunction.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkResampleImageFilter.h>

#include <cmath>

#include "volfilt/detail/resampling.h"
#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/programs.h"
#include "volfilt/itk/detail/transforms.h"

namespace volfilt {
namespace detail {

struct ResamplingStep {
  static constexpr const char* kName = "resample";

  Resampling resampling;

  void add_to(Draft& draft) const { resampling.add_to(draft); }
};

}  // namespace detail

/// `itk::ResampleImageFilter`, with its settings and defaults.
///
///     auto resample = volfilt::ResampleImageFilter<Image, Image>::New();
///     resample->SetInput(scan);
///     resample->SetTransform(atlas_to_scan);
///     resample->SetOutputParametersFromImage(atlas);
///
/// The engine takes linear transforms, displacement fields and composites of them, with the
/// nearest-neighbour, linear or cubic B-spline interpolator. Its positions are always `double`.
template <class Input, class Output = Input, class InterpolatorPrecision = double,
          class TransformPrecision = InterpolatorPrecision>
class ResampleImageFilter
    : public EngineFilter<
          ResampleImageFilter<Input, Output, InterpolatorPrecision, TransformPrecision>,
          itk::ResampleImageFilter<Input, Output, InterpolatorPrecision, TransformPrecision>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::ResampleImageFilter"; }

  Program MakeProgram() const {
    const detail::ResamplingStep step{MakeResampling()};
    Program program(detail::description_of(*this->GetInput()));
    program.add(step);
    return program;
  }

  Box GetInputBox(const Box& region, const Box& volume) const {
    // A filter that makes the transform, such as a registration, may not have run yet.
    if (this->GetTransformInput()->GetSource()) return volume;
    const Box result = detail::box_of(this->GetOutput()->GetLargestPossibleRegion());
    return detail::source_of(MakeProgram(), region, result, volume);
  }

 protected:
  detail::Resampling MakeResampling() const {
    constexpr double kRounding = 1e-9;  // In pixels.
    const Interpolation interpolation = ChooseInterpolation();
    if (this->GetExtrapolator() != nullptr) throw detail::Inexpressible("it has an extrapolator");
    if (this->GetTransform() == nullptr) throw InvalidArgument("the transform is null");
    const Box output = detail::box_of(this->GetOutput()->GetLargestPossibleRegion());
    if (output.empty() || detail::box_of(this->GetInput()->GetLargestPossibleRegion()).empty()) {
      throw detail::Inexpressible("the input or the output has no pixels");
    }

    const AffineMap to_space = detail::placement_of(*this->GetOutput());
    const AffineMap to_input = detail::placement_of(*this->GetInput()).inverse();
    detail::Route route(to_space);
    detail::follow(*this->GetTransform(), route);
    const auto [x, y, z] = route.then(to_input).straight()({1, 1, 1});
    if (!std::isfinite(x + y + z))
      throw InvalidArgument("the transform or a grid holds NaN or infinity");
    route.tidy(output.size, kRounding);
    return {{output.size, to_input.after(to_space)},
            std::move(route),
            interpolation,
            static_cast<double>(this->GetDefaultPixelValue()),
            interpolation == Interpolation::Cubic ? Boundary::Mirror : Boundary::Clamp};
  }

  /// ITK's lower orders are left to it, because they round a position to `float` to find its pixel.
  bool HasCubicInterpolator() const {
    using Spline = itk::BSplineInterpolateImageFunction<Input, InterpolatorPrecision>;
    const auto* interpolator = this->GetInterpolator();
    return interpolator != nullptr && typeid(*interpolator) == typeid(Spline) &&
           static_cast<const Spline*>(interpolator)->GetSplineOrder() == 3;
  }

 private:
  Interpolation ChooseInterpolation() const {
    const auto* interpolator = this->GetInterpolator();
    if (interpolator == nullptr) throw InvalidArgument("the interpolator is null");
    const std::type_info& type = typeid(*interpolator);
    if (type == typeid(itk::LinearInterpolateImageFunction<Input, InterpolatorPrecision>))
      return Interpolation::Linear;
    if (type == typeid(itk::NearestNeighborInterpolateImageFunction<Input, InterpolatorPrecision>))
      return Interpolation::Nearest;
    if (HasCubicInterpolator()) return Interpolation::Cubic;
    throw detail::Inexpressible(
        "the interpolator is not nearest-neighbour, linear or a cubic B-spline");
  }
};

}  // namespace volfilt
