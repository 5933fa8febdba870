#pragma once

#include <itkBilateralImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::BilateralImageFilter`, with its settings, defaults and table of range weights.
template <class Input, class Output = Input>
class BilateralImageFilter : public EngineFilter<BilateralImageFilter<Input, Output>,
                                                 itk::BilateralImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::BilateralImageFilter"; }

  recipes::Step MakeStep() const {
    const bool automatic = this->GetAutomaticKernelSize();
    const recipes::Bilateral recipe{detail::lengths_of(this->GetDomainSigma()),
                                    this->GetRangeSigma(), automatic ? this->GetDomainMu() : 0};
    recipes::Step step = recipe.make(detail::grid_of(*this->GetInput()));
    auto& op = std::get<Bilateral>(step.pipeline.front());
    if (!automatic) op.radius = detail::window_of(this->GetRadius());
    op.range_steps = static_cast<std::int64_t>(this->GetNumberOfRangeGaussianSamples());
    return step;
  }
};

}  // namespace volfilt
