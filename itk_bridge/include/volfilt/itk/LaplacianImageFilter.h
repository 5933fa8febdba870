#pragma once

#include <itkLaplacianImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::LaplacianImageFilter`, with its settings and defaults.
template <class Input, class Output = Input>
class LaplacianImageFilter : public EngineFilter<LaplacianImageFilter<Input, Output>,
                                                 itk::LaplacianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::LaplacianImageFilter"; }

  recipes::Step MakeStep() const {
    const recipes::Derivative derivative{GaussianDerivative::Measure::Laplacian};
    return derivative.make(detail::grid_of(*this->GetInput(), this->GetUseImageSpacing()));
  }
};

}  // namespace volfilt
