#pragma once

#include <itkBinaryBallStructuringElement.h>
#include <itkFlatStructuringElement.h>
#include <itkImage.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>

#include "../scenarios.h"

// Filters on noise, and what a program sees of them.
namespace stock {

using Values = std::vector<double>;
using Floats = itk::Image<float, 3>;
using Doubles = itk::Image<double, 3>;
using Bytes = itk::Image<std::uint8_t, 3>;
using Shorts = itk::Image<std::int16_t, 3>;
using Flat = itk::FlatStructuringElement<3>;
using Ball = itk::BinaryBallStructuringElement<std::uint8_t, 3>;

inline constexpr int kPeak = 250;
inline constexpr double kRounding = 2e-6 * kPeak;
inline constexpr itk::Size<3> kSize = {{15, 13, 11}};

/// Whole numbers, as scans have, so that ties are common.
template <class Image>
typename Image::Pointer noise(itk::Size<3> size = kSize) {
  auto image = Image::New();
  image->SetRegions(size);
  image->SetSpacing(std::array{0.8, 1.1, 2.5}.data());
  image->Allocate();
  std::minstd_rand random(size[0]);
  std::generate_n(image->GetBufferPointer(), image->GetPixelContainer()->Size(),
                  [&] { return static_cast<typename Image::PixelType>(random() % (kPeak + 1)); });
  return image;
}

template <class Image>
Values pixels_of(const Image& image) {
  const auto* pixels = image.GetBufferPointer();
  return {pixels, pixels + image.GetBufferedRegion().GetNumberOfPixels()};
}

template <class Filter>
Values result_of(Filter& filter) {
  filter.Update();
  return pixels_of(*filter.GetOutput());
}

template <class Filter>
Values refuses(Filter& filter) {
  try {
    filter.Update();
  } catch (const itk::ExceptionObject&) {
    return {1};
  }
  return {0};
}

/// Runs `use` on a new filter whose input is noise.
template <class Filter>
std::function<Values()> with(Values (*use)(Filter&) = result_of<Filter>) {
  return [use] {
    auto filter = Filter::New();
    filter->SetInput(noise<typename Filter::InputImageType>());
    return use(*filter);
  };
}

template <class Filter>
Values lower_slices(Filter& filter) {
  filter.UpdateOutputInformation();
  filter.GetOutput()->SetRequestedRegion(itk::ImageRegion<3>(itk::Size<3>{{15, 13, 3}}));
  return result_of(filter);
}

}  // namespace stock
