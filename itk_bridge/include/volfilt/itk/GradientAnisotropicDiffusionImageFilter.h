#pragma once

#include <itkGradientAnisotropicDiffusionImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::GradientAnisotropicDiffusionImageFilter`, with its settings and defaults. A time step at
/// which the iteration can diverge is refused. `InPlaceOn()` is accepted, but the input keeps its
/// pixels.
template <class Input, class Output = Input>
class GradientAnisotropicDiffusionImageFilter
    : public EngineFilter<GradientAnisotropicDiffusionImageFilter<Input, Output>,
                          itk::GradientAnisotropicDiffusionImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::GradientAnisotropicDiffusionImageFilter";
  }

  recipes::Step MakeStep() const {
    CheckExpressible();
    const recipes::Diffusion recipe{static_cast<std::int64_t>(this->GetNumberOfIterations()),
                                    this->GetConductanceParameter(), this->GetTimeStep()};
    recipes::Step step =
        recipe.make(detail::grid_of(*this->GetInput(), this->GetUseImageSpacing()));
    if (this->m_GradientMagnitudeIsFixed) {
      std::get<Diffusion>(step.pipeline.front()).typical_gradient =
          this->GetFixedAverageGradientMagnitude();
    }
    return step;
  }

 protected:
  void GenerateData() override {
    GradientAnisotropicDiffusionImageFilter::EngineFilter::GenerateData();
    if (this->GetExecution().why_itk.empty())
      this->m_ElapsedIterations = this->GetNumberOfIterations();
  }

 private:
  void CheckExpressible() const {
    using detail::Inexpressible;
    const auto* function = this->GetDifferenceFunction().GetPointer();
    if (function == nullptr) throw InvalidArgument("the difference function is null");
    if (typeid(*function) != typeid(itk::GradientNDAnisotropicDiffusionFunction<Output>)) {
      throw Inexpressible("the difference function is a custom one");
    }
    detail::check_iterations_are_unobserved(*this);
    if (this->GetManualReinitialization() || this->GetMaximumRMSError() > this->GetRMSChange()) {
      throw Inexpressible("the iteration is set to resume, or to stop early");
    }
    if (this->m_GradientMagnitudeIsFixed) return;
    const unsigned interval = this->GetConductanceScalingUpdateInterval();
    if (interval == 0) throw InvalidArgument("the conductance scaling update interval is 0");
    if (interval > 1) throw Inexpressible("the conductance is not scaled at every iteration");
  }
};

}  // namespace volfilt
