#pragma once

#include <itkFFTConvolutionImageFilter.h>

#include "volfilt/itk/detail/ConvolutionFilter.h"
#include "volfilt/itk/detail/FftFactory.h"

namespace volfilt {

/// `itk::FFTConvolutionImageFilter`, with its settings and defaults.
///
///     auto convolve = volfilt::FFTConvolutionImageFilter<Image>::New();
///     convolve->SetInput(reader->GetOutput());
///     convolve->SetKernelImage(kernel);
///
/// It is `ConvolutionImageFilter`, always by Fourier transform where the device has a library for
/// it. `Precision` and `SizeGreatestPrimeFactor` matter only when ITK's own code runs.
template <class Input, class KernelImage = Input, class Output = Input, class Precision = double>
class FFTConvolutionImageFilter
    : private detail::FftFactory,
      public detail::ConvolutionFilter<
          FFTConvolutionImageFilter<Input, KernelImage, Output, Precision>,
          itk::FFTConvolutionImageFilter<Input, KernelImage, Output, Precision>,
          Convolve::Method::Fft> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::FFTConvolutionImageFilter"; }
};

}  // namespace volfilt
