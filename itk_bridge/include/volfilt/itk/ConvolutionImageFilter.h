#pragma once

#include <itkConvolutionImageFilter.h>

#include "volfilt/itk/detail/ConvolutionFilter.h"

namespace volfilt {

/// `itk::ConvolutionImageFilter`, with its settings and defaults.
///
///     auto convolve = volfilt::ConvolutionImageFilter<Image>::New();
///     convolve->SetInput(reader->GetOutput());
///     convolve->SetKernelImage(kernel);
///     convolve->NormalizeOn();
///
/// A true convolution, centred on pixel `size / 2` of the kernel, whose spacing and start index
/// play no part. The faces are clamped by default. The engine picks the quickest algorithm.
template <class Input, class KernelImage = Input, class Output = Input>
class ConvolutionImageFilter
    : public detail::ConvolutionFilter<ConvolutionImageFilter<Input, KernelImage, Output>,
                                       itk::ConvolutionImageFilter<Input, KernelImage, Output>,
                                       Convolve::Method::Auto> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::ConvolutionImageFilter"; }
};

}  // namespace volfilt
