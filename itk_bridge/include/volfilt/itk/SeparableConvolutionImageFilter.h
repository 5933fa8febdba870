#pragma once

#include <itkImageToImageFilter.h>

#include <ostream>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// Convolution with the caller's own taps along each axis.
///
///     auto smooth = volfilt::SeparableConvolutionImageFilter<Image>::New();
///     smooth->SetInput(reader->GetOutput());
///     smooth->SetTaps(0, {1, 2, 1});
///     smooth->NormalizeOn();
///
/// It equals `ConvolutionImageFilter` with the outer product of the taps as its kernel. An axis
/// without taps is left alone, and the faces are clamped by default.
template <class Input, class Output = Input>
class SeparableConvolutionImageFilter
    : public EngineFilter<SeparableConvolutionImageFilter<Input, Output>,
                          itk::ImageToImageFilter<Input, Output>> {
  static_assert(detail::objection_to<Input, Output>() == nullptr,
                "ITK has no such filter to fall back on: use plain scalar images of up to 3D");

 public:
  const char* GetNameOfClass() const override { return "volfilt::SeparableConvolutionImageFilter"; }

  void SetTaps(unsigned axis, const Taps& taps) { this->Set(recipe_.taps[Checked(axis)], taps); }
  const Taps& GetTaps(unsigned axis) const { return recipe_.taps[Checked(axis)]; }

  /// The same taps along every axis.
  void SetTaps(const Taps& taps) {
    for (unsigned axis = 0; axis < Input::ImageDimension; ++axis) SetTaps(axis, taps);
  }

  /// Whether each axis's taps are divided by their sum. Off by default.
  void SetNormalize(bool normalize) { this->Set(recipe_.normalize, normalize); }
  bool GetNormalize() const { return recipe_.normalize; }
  itkBooleanMacro(Normalize);

  void SetBoundary(Boundary boundary) { this->Set(recipe_.boundary, boundary); }
  Boundary GetBoundary() const { return recipe_.boundary; }

  recipes::Step MakeStep() const { return recipe_.make(); }

 protected:
  void PrintSelf(std::ostream& stream, itk::Indent indent) const override {
    SeparableConvolutionImageFilter::EngineFilter::PrintSelf(stream, indent);
    for (unsigned axis = 0; axis < Input::ImageDimension; ++axis) {
      stream << indent << "Taps[" << axis << "]:";
      for (const double tap : recipe_.taps[axis]) stream << ' ' << tap;
      stream << '\n';
    }
    stream << indent << "Normalize: " << recipe_.normalize << '\n'
           << indent << "Boundary: " << to_string(recipe_.boundary) << '\n';
  }

 private:
  unsigned Checked(unsigned axis) const {
    if (axis >= Input::ImageDimension) {
      itkExceptionMacro(<< "a " << Input::ImageDimension << "D image has no axis " << axis);
    }
    return axis;
  }

  recipes::SeparableConvolution recipe_;
};

}  // namespace volfilt
