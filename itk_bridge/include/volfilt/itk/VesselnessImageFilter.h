#pragma once

#include <itkImageToImageFilter.h>

#include <cmath>
#include <ostream>
#include <vector>

#include "volfilt/itk/EngineFilter.h"

namespace volfilt {

/// Frangi's vesselness: `itk::MultiScaleHessianBasedMeasureImageFilter` with
/// `itk::HessianToObjectnessMeasureImageFilter` as its measure. It has the settings and defaults of
/// those two, and makes no image of Hessians.
///
///     auto vessels = volfilt::VesselnessImageFilter<Image>::New();
///     vessels->SetInput(reader->GetOutput());
///     vessels->SetSigmaMinimum(1.0);
///     vessels->SetSigmaMaximum(4.0);
///     vessels->SetNumberOfSigmaSteps(3);
template <class Input, class Output = Input>
class VesselnessImageFilter : public EngineFilter<VesselnessImageFilter<Input, Output>,
                                                  itk::ImageToImageFilter<Input, Output>> {
  static_assert(detail::objection_to<Input, Output>() == nullptr && Input::ImageDimension > 1,
                "ITK has no such filter to fall back on: use plain scalar images in 2D or 3D");

 public:
  const char* GetNameOfClass() const override { return "volfilt::VesselnessImageFilter"; }

  /// The scales, in physical units. A single step is at the minimum.
  void SetSigmaMinimum(double value) { this->Set(minimum_, value); }
  double GetSigmaMinimum() const { return minimum_; }
  void SetSigmaMaximum(double value) { this->Set(maximum_, value); }
  double GetSigmaMaximum() const { return maximum_; }
  void SetNumberOfSigmaSteps(unsigned value) { this->Set(steps_, value); }
  unsigned GetNumberOfSigmaSteps() const { return steps_; }
  void SetSigmaStepMethodToEquispaced() { this->Set(logarithmic_, false); }
  void SetSigmaStepMethodToLogarithmic() { this->Set(logarithmic_, true); }

  /// See `Objectness`.
  void SetAlpha(double value) { this->Set(objectness_.alpha, value); }
  double GetAlpha() const { return objectness_.alpha; }
  void SetBeta(double value) { this->Set(objectness_.beta, value); }
  double GetBeta() const { return objectness_.beta; }
  void SetGamma(double value) { this->Set(objectness_.gamma, value); }
  double GetGamma() const { return objectness_.gamma; }
  void SetObjectDimension(int value) { this->Set(objectness_.dimension, value); }
  int GetObjectDimension() const { return objectness_.dimension; }
  void SetBrightObject(bool value) { this->Set(objectness_.bright, value); }
  bool GetBrightObject() const { return objectness_.bright; }
  itkBooleanMacro(BrightObject);
  void SetScaleObjectnessMeasure(bool value) { this->Set(objectness_.scaled, value); }
  bool GetScaleObjectnessMeasure() const { return objectness_.scaled; }
  itkBooleanMacro(ScaleObjectnessMeasure);

  recipes::Step MakeStep() const {
    return recipes::Vesselness{Sigmas(), objectness_}.make(detail::grid_of(*this->GetInput()));
  }

 protected:
  void PrintSelf(std::ostream& stream, itk::Indent indent) const override {
    VesselnessImageFilter::EngineFilter::PrintSelf(stream, indent);
    stream << indent << "Sigmas: " << minimum_ << " to " << maximum_ << " in " << steps_
           << (logarithmic_ ? " logarithmic steps\n" : " equal steps\n") << indent
           << "Alpha: " << objectness_.alpha << '\n'
           << indent << "Beta: " << objectness_.beta << '\n'
           << indent << "Gamma: " << objectness_.gamma << '\n'
           << indent << "ObjectDimension: " << objectness_.dimension << '\n'
           << indent << "BrightObject: " << objectness_.bright << '\n'
           << indent << "ScaleObjectnessMeasure: " << objectness_.scaled << '\n';
  }

 private:
  std::vector<double> Sigmas() const {
    if (steps_ > 1 && maximum_ < minimum_)
      throw InvalidArgument("the maximum sigma is below the minimum");
    std::vector<double> sigmas(steps_, minimum_);
    for (unsigned step = 1; step < steps_; ++step) {
      const double share = static_cast<double>(step) / (steps_ - 1);
      sigmas[step] = logarithmic_ ? minimum_ * std::pow(maximum_ / minimum_, share)
                                  : minimum_ + share * (maximum_ - minimum_);
    }
    return sigmas;
  }

  double minimum_ = 0.2;
  double maximum_ = 2;
  unsigned steps_ = 10;
  bool logarithmic_ = true;
  Objectness objectness_;
};

}  // namespace volfilt
