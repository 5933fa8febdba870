#pragma once

#include <itkGradientMagnitudeImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::GradientMagnitudeImageFilter`, with its settings and defaults.
template <class Input, class Output = Input>
class GradientMagnitudeImageFilter
    : public EngineFilter<GradientMagnitudeImageFilter<Input, Output>,
                          itk::GradientMagnitudeImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::GradientMagnitudeImageFilter"; }

  recipes::Step MakeStep() const {
    const recipes::Derivative derivative{GaussianDerivative::Measure::GradientMagnitude};
    return derivative.make(detail::grid_of(*this->GetInput(), this->GetUseImageSpacing()));
  }
};

}  // namespace volfilt
