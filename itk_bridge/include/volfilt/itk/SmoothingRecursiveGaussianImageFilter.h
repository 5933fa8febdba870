#pragma once

#include <itkSmoothingRecursiveGaussianImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::SmoothingRecursiveGaussianImageFilter`, with its settings and defaults.
///
///     auto blur = volfilt::SmoothingRecursiveGaussianImageFilter<Image, Image>::New();
///     blur->SetInput(reader->GetOutput());
///     blur->SetSigma(8.0);
///
/// Sigma is in physical units, and 0 leaves its axis alone. The faces are clamped, and the image
/// may be of any thickness. `InPlaceOn()` is accepted, but the input keeps its pixels.
template <class Input, class Output = Input>
class SmoothingRecursiveGaussianImageFilter
    : public EngineFilter<SmoothingRecursiveGaussianImageFilter<Input, Output>,
                          itk::SmoothingRecursiveGaussianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::SmoothingRecursiveGaussianImageFilter";
  }

  recipes::Step MakeStep() const {
    recipes::Gaussian blur{{}, recipes::Gaussian::Method::Recursive};
    Spacing spacing{1, 1, 1};
    for (unsigned axis = 0; axis < Input::ImageDimension; ++axis) {
      blur.sigma[axis] = recipes::mm(this->GetSigmaArray()[axis]);
      spacing[axis] = this->GetInput()->GetSpacing()[axis];
    }
    return blur.make(spacing);
  }
};

}  // namespace volfilt
