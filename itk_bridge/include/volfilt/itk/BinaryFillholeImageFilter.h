#pragma once

#include <itkBinaryFillholeImageFilter.h>

#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/masks.h"
#include "volfilt/steps/components.h"

namespace volfilt {

/// `itk::BinaryFillholeImageFilter`, with its settings and defaults.
template <class Image>
class BinaryFillholeImageFilter
    : public EngineFilter<BinaryFillholeImageFilter<Image>, itk::BinaryFillholeImageFilter<Image>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::BinaryFillholeImageFilter"; }

  Program MakeProgram() const {
    const Description image = detail::description_of(*this->GetInput());
    detail::check_components_fit(image);
    // To ITK every pixel then lies on a face. The engine would fill the slice.
    for (int axis = 0; axis < int{Image::ImageDimension}; ++axis) {
      if (image.size[axis] == 1) throw detail::Inexpressible("an axis has one pixel");
    }
    // ITK's getter is not const.
    const auto foreground = const_cast<BinaryFillholeImageFilter*>(this)->GetForegroundValue();
    return detail::repainting(image, steps::FillHoles{this->GetFullyConnected() ? 26 : 6},
                              foreground, foreground);
  }

  Box GetInputBox(const Box& /*region*/, const Box& volume) const { return volume; }
};

}  // namespace volfilt
