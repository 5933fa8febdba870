#pragma once

#include <itkConvolutionImageFilter.h>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// `itk::ConvolutionImageFilter`, with its settings and defaults.
///
///     auto convolve = volfilt::ConvolutionImageFilter<Image>::New();
///     convolve->SetInput(reader->GetOutput());
///     convolve->SetKernelImage(kernel);
///     convolve->NormalizeOn();
///
/// A true convolution, centred on pixel `size / 2` of the kernel, whose spacing and start index
/// play no part. The faces are clamped by default.
template <class Input, class KernelImage = Input, class Output = Input>
class ConvolutionImageFilter
    : public EngineFilter<ConvolutionImageFilter<Input, KernelImage, Output>,
                          itk::ConvolutionImageFilter<Input, KernelImage, Output>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::ConvolutionImageFilter"; }

  recipes::Step MakeStep() const {
    const Boundary boundary = detail::boundary_of(this->GetBoundaryCondition());
    const Kernel kernel = detail::kernel_of(*this->GetKernelImage());
    return recipes::Convolution{kernel, this->GetNormalize(), boundary}.make();
  }

  Box GetInputBox(const Box& region, const Box& volume) const {
    const Convolve shape{{detail::kernel_size_of(*this->GetKernelImage()), {}},
                         detail::boundary_of(this->GetBoundaryCondition())};
    if (this->GetOutput()->GetLargestPossibleRegion().GetNumberOfPixels() == 0) {
      throw InvalidArgument("a " + to_string(shape.kernel.size) + " kernel leaves no output of a " +
                            to_string(volume.size) + " image");
    }
    return input_region(shape.reach(), region, volume);
  }
};

}  // namespace volfilt
