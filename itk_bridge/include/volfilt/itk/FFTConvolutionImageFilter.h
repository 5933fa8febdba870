#pragma once

#include <itkFFTConvolutionImageFilter.h>
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
#include <itkVnlFFTImageFilterInitFactory.h>
#endif

#include <mutex>

#include "volfilt/itk/detail/ConvolutionFilter.h"

namespace volfilt {
namespace detail {

/// From 5.3 on, ITK's class cannot be constructed without an FFT factory. As the first base of
/// ours, this registers ITK's built-in one if the program has none.
struct FftFactory {
  FftFactory() {
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
    static std::mutex mutex;
    const std::lock_guard lock(mutex);
    using Transform = itk::RealToHalfHermitianForwardFFTImageFilter<itk::Image<double, 3>>;
    if (itk::ObjectFactory<Transform>::Create().IsNull()) {
      itk::VnlFFTImageFilterInitFactory::RegisterFactories();
    }
#endif
  }
};

}  // namespace detail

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
