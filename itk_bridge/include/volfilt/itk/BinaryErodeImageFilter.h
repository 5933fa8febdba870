#pragma once

#include <itkBinaryErodeImageFilter.h>

#include "volfilt/itk/detail/BinaryMorphologyFilter.h"

namespace volfilt {

/// `itk::BinaryErodeImageFilter`, with its settings and defaults. The engine takes a box or ITK's
/// ball, at the default `BoundaryToForeground`. ITK's own code does the rest.
template <class Input, class Output, class Element>
class BinaryErodeImageFilter
    : public detail::BinaryMorphologyFilter<BinaryErodeImageFilter<Input, Output, Element>,
                                            itk::BinaryErodeImageFilter<Input, Output, Element>,
                                            steps::Erode> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::BinaryErodeImageFilter"; }
};

}  // namespace volfilt
