#pragma once

#include <itkGrayscaleErodeImageFilter.h>

#include "volfilt/itk/detail/MorphologyFilter.h"

namespace volfilt {

/// `itk::GrayscaleErodeImageFilter`, with its settings and defaults. The engine takes a box or
/// ITK's ball, at the default `Boundary`. ITK's own code does the rest.
template <class Input, class Output, class Element>
class GrayscaleErodeImageFilter
    : public detail::MorphologyFilter<GrayscaleErodeImageFilter<Input, Output, Element>,
                                      itk::GrayscaleErodeImageFilter<Input, Output, Element>,
                                      recipes::Morphology::Kind::Erode> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::GrayscaleErodeImageFilter"; }
};

}  // namespace volfilt
