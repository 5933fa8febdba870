#pragma once

#include <itkGradientMagnitudeRecursiveGaussianImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::GradientMagnitudeRecursiveGaussianImageFilter`, with its settings and defaults. The image
/// may be of any thickness. `InPlaceOn()` is accepted, but the input keeps its pixels.
template <class Input, class Output = Input>
class GradientMagnitudeRecursiveGaussianImageFilter
    : public EngineFilter<GradientMagnitudeRecursiveGaussianImageFilter<Input, Output>,
                          itk::GradientMagnitudeRecursiveGaussianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::GradientMagnitudeRecursiveGaussianImageFilter";
  }

  recipes::Step MakeStep() const {
    // ITK's getter is not const.
    const double sigma =
        const_cast<GradientMagnitudeRecursiveGaussianImageFilter*>(this)->GetSigma();
    const GaussianDerivative gradient{GaussianDerivative::Measure::GradientMagnitude, sigma,
                                      detail::grid_of(*this->GetInput()).spacing,
                                      this->GetNormalizeAcrossScale() ? sigma : 1};
    return {{gradient}, {}};
  }
};

}  // namespace volfilt
