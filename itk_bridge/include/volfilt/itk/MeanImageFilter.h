#pragma once

#include <itkMeanImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::MeanImageFilter`, with its settings and defaults.
template <class Input, class Output = Input>
class MeanImageFilter
    : public EngineFilter<MeanImageFilter<Input, Output>, itk::MeanImageFilter<Input, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::MeanImageFilter"; }

  recipes::Step MakeStep() const {
    return recipes::Mean{detail::radius_of(this->GetRadius())}.make(
        detail::grid_of(*this->GetInput()));
  }
};

}  // namespace volfilt
