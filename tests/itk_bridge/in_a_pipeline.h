#pragma once

#include <itkChangeInformationImageFilter.h>
#include <itkStreamingImageFilter.h>

#include <string>

#include "itk_reference.h"
#include "support/devices.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/itk/SeparableConvolutionImageFilter.h"

namespace volfilt::test {

using Blur = DiscreteGaussianImageFilter<Image3d>;
using Convolution = ConvolutionImageFilter<Image3d>;
using Smooth = SeparableConvolutionImageFilter<Image3d>;
using Stock = itk::ChangeInformationImageFilter<Image3d>;

/// A filter that copies, and so buffers only what the next one asks for.
inline Smooth::Pointer copier(const Image3d* input) {
  auto filter = Smooth::New();
  filter->SetInput(input);
  return filter;
}

inline Image3d::Pointer streamed(const Image3d* output) {
  auto streamer = itk::StreamingImageFilter<Image3d, Image3d>::New();
  streamer->SetInput(output);
  streamer->SetNumberOfStreamDivisions(6);
  streamer->Update();
  return streamer->GetOutput();
}

inline std::string error_of(itk::ProcessObject& filter) {
  try {
    filter.Update();
  } catch (const itk::ExceptionObject& error) {
    return error.GetDescription();
  }
  return "no error";
}

class InAPipeline : public OnEachDevice {
 protected:
  template <class Filter, class Settings>
  static typename Filter::Pointer make_here(const Image3d* from, const Settings& settings) {
    auto filter = make_filter<Filter>(from, settings);
    filter->SetDevice(device());
    return filter;
  }

  template <class Settings>
  testing::AssertionResult agrees(const Image3d* output, const Settings& settings) const {
    // ITK changes its input's requested region, so it gets a copy.
    const Image3d::Pointer expected = itk_result(copy_as<Image3d>(input), settings);
    return is_near(pixels(output), pixels(expected),
                   tolerance(settings, pixels(input), VoxelType::Float64));
  }

  const Image3d::Pointer input = random_image<Image3d>();
  const GaussianSettings blur_settings{};
  const Blur::Pointer blur = make_here<Blur>(input, blur_settings);
};

}  // namespace volfilt::test
