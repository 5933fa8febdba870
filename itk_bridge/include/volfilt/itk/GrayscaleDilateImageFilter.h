#pragma once

#include <itkGrayscaleDilateImageFilter.h>

#include "volfilt/itk/detail/MorphologyFilter.h"

namespace volfilt {

/// `itk::GrayscaleDilateImageFilter`, with its settings and defaults. The engine takes a box or
/// ITK's ball, at the default `Boundary`. ITK's own code does the rest.
template <class Input, class Output, class Element>
class GrayscaleDilateImageFilter
    : public detail::MorphologyFilter<GrayscaleDilateImageFilter<Input, Output, Element>,
                                      itk::GrayscaleDilateImageFilter<Input, Output, Element>,
                                      recipes::Morphology::Kind::Dilate> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::GrayscaleDilateImageFilter"; }
};

}  // namespace volfilt
