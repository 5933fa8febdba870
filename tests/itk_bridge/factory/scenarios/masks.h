#pragma once

#include <itkBinaryDilateImageFilter.h>
#include <itkBinaryErodeImageFilter.h>
#include <itkBinaryFillholeImageFilter.h>
#include <itkConnectedComponentImageFilter.h>
#include <itkSignedMaurerDistanceMapImageFilter.h>

#include <cstdint>

#include "noise.h"

// The classes for masks.
namespace stock {

/// Gives the filter a mask of 255 where its noise is below `level`.
template <class Filter>
Filter& masked(Filter& filter, int level) {
  const auto mask = noise<Bytes>();
  for (itk::SizeValueType i = 0; i < mask->GetPixelContainer()->Size(); ++i) {
    std::uint8_t& pixel = (*mask->GetPixelContainer())[i];
    pixel = pixel < level ? 255 : 0;
  }
  filter.SetInput(mask);
  return filter;
}

inline std::vector<Scenario> masks() {
  using Grow = itk::BinaryDilateImageFilter<Bytes, Bytes, Flat>;
  using Shrink = itk::BinaryErodeImageFilter<Bytes, Bytes, Ball>;
  using Fill = itk::BinaryFillholeImageFilter<Bytes>;
  using Number = itk::ConnectedComponentImageFilter<Bytes, itk::Image<std::uint32_t, 3>>;
  using Maurer = itk::SignedMaurerDistanceMapImageFilter<Bytes, Floats>;
  constexpr double kDiagonal = 34;
  static constexpr auto kCounted = [](Number& number) {
    Values seen = result_of(masked(number, 60));
    seen.push_back(static_cast<double>(number.GetObjectCount()));
    return seen;
  };
  return {
      {"binary_dilate", "", 0, with<Grow>([](Grow& it) {
         it.SetKernel(Flat::Ball({{2, 3, 1}}));
         return result_of(masked(it, 3));
       })},
      {"binary_erode", "", 0, with<Shrink>([](Shrink& it) { return result_of(masked(it, 245)); })},
      {"fill_holes", "", 0, with<Fill>([](Fill& it) { return result_of(masked(it, 180)); })},
      {"components", "", 0, with<Number>(kCounted)},
      {"distance", "", 2e-6 * kDiagonal,
       with<Maurer>([](Maurer& it) { return result_of(masked(it, 3)); })},
      {"squared_distance_in_pixels", "", 0, with<Maurer>([](Maurer& it) {
         it.SquaredDistanceOn();
         it.UseImageSpacingOff();
         return result_of(masked(it, 3));
       })},
      {"part_of_a_distance", "part of the output", 0,
       with<Maurer>([](Maurer& it) { return lower_slices(masked(it, 3)); })},
      {"components_on_another_background", "background", 0, with<Number>([](Number& it) {
         it.SetBackgroundValue(2);
         return kCounted(it);
       })},
  };
}

}  // namespace stock
