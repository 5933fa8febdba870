#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "support/reference.h"
#include "volfilt/itk/Execution.h"
#include "volfilt/itk/detail/translate.h"

// ITK images for tests, and settings that apply to ITK's filters and to ours alike.
namespace volfilt::test {

using Bytes = itk::Image<std::uint8_t, 3>;
using Image3f = itk::Image<float, 3>;
using Image3d = itk::Image<double, 3>;

template <class Pointer>
ConstView pixels(const Pointer& image) {
  return detail::buffer_of(*image);
}

/// An image of `values`, which lie in `box`.
template <class Image, class Value>
typename Image::Pointer image_of(const Box& box, const std::vector<Value>& values) {
  auto image = Image::New();
  image->SetRegions(detail::region_of<Image::ImageDimension>(box));
  image->Allocate();
  std::copy(values.begin(), values.end(), image->GetBufferPointer());
  return image;
}

/// Noise with unequal spacing, that does not start at index zero.
template <class Image>
typename Image::Pointer random_image(Index3 size = {23, 19, 17}) {
  const bool flat = Image::ImageDimension == 2;
  const Box box{{-7, 4, flat ? 0 : 100}, {size.x, size.y, flat ? 1 : size.z}};
  auto image = image_of<Image>(box, random_volume<typename Image::PixelType>(box.size).voxels);
  image->SetSpacing(Spacing{0.8, 1.1, 2.5}.data());
  return image;
}

/// The same pixels and spacing in another type of 3D image.
template <class To, class Pointer>
typename To::Pointer copy_as(const Pointer& image) {
  const Volume<double> values = as_float64(pixels(image));
  auto copy = image_of<To>(values.box, values.voxels);
  Spacing spacing{1, 1, 1};
  std::copy(image->GetSpacing().begin(), image->GetSpacing().end(), spacing.begin());
  copy->SetSpacing(spacing.data());
  return copy;
}

/// The rules that ITK has a boundary condition for.
inline constexpr std::array<Boundary, 3> kItkBoundaries = {Boundary::Clamp, Boundary::Zero,
                                                           Boundary::Wrap};

template <class Image>
itk::ImageBoundaryCondition<Image>* condition(Boundary boundary) {
  static itk::ZeroFluxNeumannBoundaryCondition<Image> clamp;
  static itk::ConstantBoundaryCondition<Image> zero;
  static itk::PeriodicBoundaryCondition<Image> wrap;
  if (boundary == Boundary::Zero) return &zero;
  if (boundary == Boundary::Wrap) return &wrap;
  return &clamp;
}

struct GaussianSettings {
  std::array<double, 3> variance = {2, 3, 9};
  std::array<double, 3> maximum_error = {0.01, 0.01, 0.01};
  int maximum_kernel_width = 32;
  unsigned dimensionality = 3;
  bool use_spacing = true;
  Boundary first_pass = Boundary::Clamp;
  Boundary later_passes = Boundary::Clamp;
};

template <class Filter>
typename Filter::Pointer make_filter(const typename Filter::InputImageType* input,
                                     const GaussianSettings& settings) {
  auto filter = Filter::New();
  filter->SetInput(input);
  filter->SetVariance(settings.variance.data());
  filter->SetMaximumError(settings.maximum_error.data());
  filter->SetMaximumKernelWidth(settings.maximum_kernel_width);
  filter->SetFilterDimensionality(settings.dimensionality);
  filter->SetUseImageSpacing(settings.use_spacing);
  filter->SetInputBoundaryCondition(
      condition<typename Filter::InputImageType>(settings.first_pass));
  filter->SetRealBoundaryCondition(
      condition<typename Filter::RealOutputImageType>(settings.later_passes));
  return filter;
}

struct ConvolutionSettings {
  Kernel kernel = random_convolve({3, 4, 5}).kernel;
  Index3 kernel_start = {};
  bool normalize = false;
  bool valid_region = false;
  Boundary boundary = Boundary::Clamp;
};

template <class Filter>
typename Filter::Pointer make_filter(const typename Filter::InputImageType* input,
                                     const ConvolutionSettings& settings) {
  auto filter = Filter::New();
  filter->SetInput(input);
  filter->SetKernelImage(image_of<typename Filter::KernelImageType>(
      {settings.kernel_start, settings.kernel.size}, settings.kernel.weights));
  filter->SetNormalize(settings.normalize);
  if (settings.valid_region) filter->SetOutputRegionModeToValid();
  filter->SetBoundaryCondition(condition<typename Filter::InputImageType>(settings.boundary));
  return filter;
}

inline ::testing::AssertionResult ran_on(const Execution& execution, Device device) {
  if (execution.engine && execution.engine->device == device) return ::testing::AssertionSuccess();
  return ::testing::AssertionFailure() << "what ran is " << to_string(execution);
}

}  // namespace volfilt::test
