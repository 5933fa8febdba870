#pragma once

#include <itkLaplacianRecursiveGaussianImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::LaplacianRecursiveGaussianImageFilter`, with its settings and defaults. The image may be
/// of any thickness.
template <class Input, class Output = Input>
class LaplacianRecursiveGaussianImageFilter
    : public EngineFilter<LaplacianRecursiveGaussianImageFilter<Input, Output>,
                          itk::LaplacianRecursiveGaussianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::LaplacianRecursiveGaussianImageFilter";
  }

  recipes::Step MakeStep() const {
    const double sigma = this->GetSigma();
    const GaussianDerivative laplacian{GaussianDerivative::Measure::Laplacian, sigma,
                                       detail::grid_of(*this->GetInput()).spacing,
                                       this->GetNormalizeAcrossScale() ? sigma * sigma : 1};
    return {{laplacian}, {}};
  }
};

}  // namespace volfilt
