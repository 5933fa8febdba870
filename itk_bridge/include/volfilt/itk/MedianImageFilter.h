#pragma once

#include <itkMedianImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::MedianImageFilter`, with its settings and defaults. It is exact, and NaN sorts last.
template <class Input, class Output = Input>
class MedianImageFilter
    : public EngineFilter<MedianImageFilter<Input, Output>, itk::MedianImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::MedianImageFilter"; }

  recipes::Step MakeStep() const {
    return recipes::Median{detail::radius_of(this->GetRadius())}.make(
        detail::grid_of(*this->GetInput()));
  }
};

}  // namespace volfilt
