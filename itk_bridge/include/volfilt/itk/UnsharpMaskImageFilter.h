#pragma once

#include <itkUnsharpMaskImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::UnsharpMaskImageFilter`, with its settings and defaults. Integer output saturates whether
/// or not `Clamp` is on, and `Precision` matters only when ITK's own code runs.
template <class Input, class Output = Input, class Precision = float>
class UnsharpMaskImageFilter
    : public EngineFilter<UnsharpMaskImageFilter<Input, Output, Precision>,
                          itk::UnsharpMaskImageFilter<Input, Output, Precision>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::UnsharpMaskImageFilter"; }

  recipes::Step MakeStep() const {
    const recipes::Unsharp unsharp{detail::lengths_of(this->GetSigmas()), this->GetAmount(),
                                   this->GetThreshold()};
    return unsharp.make(detail::grid_of(*this->GetInput()));
  }
};

}  // namespace volfilt
