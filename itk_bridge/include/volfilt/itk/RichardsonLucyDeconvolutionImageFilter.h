#pragma once

#include <itkRichardsonLucyDeconvolutionImageFilter.h>

#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/detail/FftFactory.h"

namespace volfilt {

/// `itk::RichardsonLucyDeconvolutionImageFilter`, with its settings and defaults. The result
/// depends on the padding, which is that of the ITK in use. `Precision` matters only when ITK's own
/// code runs.
template <class Input, class KernelImage = Input, class Output = Input, class Precision = double>
class RichardsonLucyDeconvolutionImageFilter
    : private detail::FftFactory,
      public EngineFilter<
          RichardsonLucyDeconvolutionImageFilter<Input, KernelImage, Output, Precision>,
          itk::RichardsonLucyDeconvolutionImageFilter<Input, KernelImage, Output, Precision>> {
 public:
  const char* GetNameOfClass() const override {
    return "volfilt::RichardsonLucyDeconvolutionImageFilter";
  }

  recipes::Step MakeStep() const {
    CheckExpressible();
    const recipes::Deconvolution recipe{detail::kernel_of(*this->GetKernelImage()),
                                        settings().GetNumberOfIterations(), this->GetNormalize(),
                                        detail::boundary_of(this->GetBoundaryCondition()),
                                        static_cast<int>(settings().GetSizeGreatestPrimeFactor())};
    const recipes::Grid grid = detail::grid_of(*this->GetInput());
    recipes::Step step = recipe.make(grid);
#if ITK_VERSION_MAJOR == 5 && ITK_VERSION_MINOR < 3
    auto& op = std::get<Deconvolve>(step.pipeline.front());
    op.pad_before = detail::index_of(this->GetPadLowerBound());
    op.pad_after = detail::index_of(this->GetPadSize(), 1) - grid.size - op.pad_before;
#endif
    return step;
  }

  Box GetInputBox(const Box& /*region*/, const Box& volume) const {
    CheckExpressible();
    return volume;
  }

 private:
  /// Some of ITK's getters are not const.
  RichardsonLucyDeconvolutionImageFilter& settings() const {
    return const_cast<RichardsonLucyDeconvolutionImageFilter&>(*this);
  }

  void CheckExpressible() const {
    using detail::Inexpressible;
    detail::kernel_size_of(*this->GetKernelImage());
    // From 5.3 on ITK pads twice, so its second wrap repeats the first one's padding.
    constexpr bool kPadsTwice = ITK_VERSION_MAJOR > 5 || ITK_VERSION_MINOR >= 3;
    if (detail::boundary_of(this->GetBoundaryCondition()) == Boundary::Wrap && kPadsTwice) {
      throw Inexpressible("this ITK pads a periodic image in two steps");
    }
    detail::check_iterations_are_unobserved(*this);
    if (this->GetStopIteration()) throw Inexpressible("the iteration is set to stop");
    if (settings().GetSizeGreatestPrimeFactor() < 2)
      throw Inexpressible("the greatest prime factor is below 2");
    if (this->GetOutputRegionMode() !=
        itk::ConvolutionImageFilterBaseEnums::ConvolutionImageFilterOutputRegion::SAME) {
      throw Inexpressible("the output is the valid region");
    }
  }
};

}  // namespace volfilt
