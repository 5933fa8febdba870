#pragma once

#include <itkRealToHalfHermitianForwardFFTImageFilter.h>
#if __has_include(<itkVnlFFTImageFilterInitFactory.h>)
#include <itkVnlFFTImageFilterInitFactory.h>
#endif

#include <mutex>

namespace volfilt::detail {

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

}  // namespace volfilt::detail
