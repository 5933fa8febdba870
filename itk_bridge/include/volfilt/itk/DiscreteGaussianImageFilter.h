#pragma once

#include <itkDiscreteGaussianImageFilter.h>

#include <algorithm>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::DiscreteGaussianImageFilter`, with its settings, defaults and taps.
///
///     auto blur = volfilt::DiscreteGaussianImageFilter<Image, Image>::New();
///     blur->SetInput(reader->GetOutput());
///     blur->SetSigma(2.0);
///
/// Sigma is in physical units unless `UseImageSpacing` is off, and the faces are clamped by
/// default. It warns where `MaximumKernelWidth` makes the blur narrower than was asked for.
template <class Input, class Output = Input>
class DiscreteGaussianImageFilter
    : public EngineFilter<DiscreteGaussianImageFilter<Input, Output>,
                          itk::DiscreteGaussianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::DiscreteGaussianImageFilter"; }

  recipes::Step MakeStep() const {
    const unsigned axes = std::min(this->GetFilterDimensionality(), Input::ImageDimension);
    if (axes == 0) return {};

    // ITK gives its first pass, along the last axis, a boundary condition of its own.
    const Boundary first = detail::boundary_of(this->GetInputBoundaryCondition());
    const Boundary later = axes > 1 ? detail::boundary_of(this->GetRealBoundaryCondition()) : first;
    if (first == later) return MakeBlur(0, axes, first);

    recipes::Step step = MakeBlur(axes - 1, axes, first);
    const recipes::Step rest = MakeBlur(0, axes - 1, later);
    step.pipeline.insert(step.pipeline.end(), rest.pipeline.begin(), rest.pipeline.end());
    step.warnings.insert(step.warnings.end(), rest.warnings.begin(), rest.warnings.end());
    return step;
  }

 private:
  /// The blur along the axes from `begin` up to `end`.
  recipes::Step MakeBlur(unsigned begin, unsigned end, Boundary boundary) const {
    recipes::ItkGaussian blur;
    Spacing spacing{1, 1, 1};
    for (unsigned axis = begin; axis < end; ++axis) {
      blur.variance[axis] = this->GetVariance()[axis];
      blur.maximum_error[axis] = this->GetMaximumError()[axis];
      if (this->GetUseImageSpacing()) spacing[axis] = this->GetInput()->GetSpacing()[axis];
    }
    // ITK 5.2 stores the width with a sign, and reads it without.
    blur.maximum_kernel_width = static_cast<unsigned>(this->GetMaximumKernelWidth());
    blur.boundary = boundary;
    return blur.make(spacing);
  }
};

}  // namespace volfilt
