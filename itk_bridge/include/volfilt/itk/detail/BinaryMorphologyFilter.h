#pragma once

#include "volfilt/itk/detail/MorphologyFilter.h"
#include "volfilt/itk/detail/masks.h"
#include "volfilt/steps/morphology.h"

namespace volfilt::detail {

/// What binary dilation and erosion share.
template <class Derived, class ItkFilter, class Step>
class BinaryMorphologyFilter : public EngineFilter<Derived, ItkFilter> {
 public:
  Program MakeProgram() const {
    using Pixel = typename ItkFilter::InputPixelType;
    constexpr bool kDilates = std::is_same_v<Step, steps::Dilate>;
    if (!std::is_same_v<Pixel, typename ItkFilter::OutputPixelType>) {
      throw Inexpressible("the input and the output differ in pixel type");
    }
    // The defaults are those at which nothing comes in through the faces.
    if (this->GetBoundaryToForeground() == kDilates) {
      throw Inexpressible("BoundaryToForeground is not the default");
    }
    const Step step{radius_of(this->GetKernel().GetRadius()), shape_of(this->GetKernel())};
    const Pixel foreground = this->GetForegroundValue();
    return repainting(description_of(*this->GetInput()), step, foreground,
                      kDilates ? foreground : static_cast<Pixel>(this->GetBackgroundValue()));
  }

  Box GetInputBox(const Box& region, const Box& volume) const {
    return source_of(MakeProgram(), region, volume, volume);
  }
};

}  // namespace volfilt::detail
