#pragma once

#include <itkBinaryDilateImageFilter.h>

#include "volfilt/itk/detail/BinaryMorphologyFilter.h"

namespace volfilt {

/// `itk::BinaryDilateImageFilter`, with its settings and defaults. The engine takes a box or ITK's
/// ball, at the default `BoundaryToForeground`. ITK's own code does the rest.
template <class Input, class Output, class Element>
class BinaryDilateImageFilter
    : public detail::BinaryMorphologyFilter<BinaryDilateImageFilter<Input, Output, Element>,
                                            itk::BinaryDilateImageFilter<Input, Output, Element>,
                                            steps::Dilate> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::BinaryDilateImageFilter"; }
};

}  // namespace volfilt
