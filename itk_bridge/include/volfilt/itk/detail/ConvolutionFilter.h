#pragma once

#include "volfilt/itk/EngineFilter.h"

namespace volfilt::detail {

/// What the filters that derive from `itk::ConvolutionImageFilterBase` share.
template <class Derived, class ItkFilter, Convolve::Method kMethod>
class ConvolutionFilter : public EngineFilter<Derived, ItkFilter> {
 public:
  recipes::Step MakeStep() const {
    const Boundary boundary = boundary_of(this->GetBoundaryCondition());
    const Kernel kernel = kernel_of(*this->GetKernelImage());
    return recipes::Convolution{kernel, this->GetNormalize(), boundary, kMethod}.make();
  }

  Box GetInputBox(const Box& region, const Box& volume) const {
    const Convolve shape{{kernel_size_of(*this->GetKernelImage()), {}},
                         boundary_of(this->GetBoundaryCondition())};
    if (this->GetOutput()->GetLargestPossibleRegion().GetNumberOfPixels() == 0) {
      throw InvalidArgument("a " + to_string(shape.kernel.size) + " kernel leaves no output of a " +
                            to_string(volume.size) + " image");
    }
    return input_region(shape.reach(), region, volume);
  }
};

}  // namespace volfilt::detail
