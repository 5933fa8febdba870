// Which instantiations the factory replaces. Each holds a copy of ITK's code, and adds seconds to
// the build. They share one file because they share most of the templates below them.

#include <cstdint>

#include "Replacement.h"
#include "volfilt/itk/BilateralImageFilter.h"
#include "volfilt/itk/BinaryDilateImageFilter.h"
#include "volfilt/itk/BinaryErodeImageFilter.h"
#include "volfilt/itk/BinaryFillholeImageFilter.h"
#include "volfilt/itk/ConnectedComponentImageFilter.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/FFTConvolutionImageFilter.h"
#include "volfilt/itk/GradientAnisotropicDiffusionImageFilter.h"
#include "volfilt/itk/GradientMagnitudeImageFilter.h"
#include "volfilt/itk/MeanImageFilter.h"
#include "volfilt/itk/MedianImageFilter.h"
#include "volfilt/itk/N4BiasFieldCorrectionImageFilter.h"
#include "volfilt/itk/SignedMaurerDistanceMapImageFilter.h"

namespace volfilt::factory {
namespace {

template <class Pixel>
using Volume = itk::Image<Pixel, 3>;

template <class... Ours>
void add(std::vector<Override>& list) {
  (list.push_back({&typeid(typename Ours::Superclass), Replacement<Ours>::Make}), ...);
}

template <class Image, class Element>
void add_morphology(std::vector<Override>& list) {
  add<GrayscaleDilateImageFilter<Image, Image, Element>,
      GrayscaleErodeImageFilter<Image, Image, Element>>(list);
}

/// The filters that can just select pixels, and so be exact for integers too.
template <class Pixel>
void add_exact(std::vector<Override>& list) {
  add<MedianImageFilter<Volume<Pixel>>, ResampleImageFilter<Volume<Pixel>>>(list);
  add_morphology<Volume<Pixel>, itk::FlatStructuringElement<3>>(list);
  add_morphology<Volume<Pixel>, itk::BinaryBallStructuringElement<Pixel, 3>>(list);
}

template <class Input, class Output>
void add_recursive(std::vector<Override>& list) {
  add<SmoothingRecursiveGaussianImageFilter<Input, Output>,
      GradientMagnitudeRecursiveGaussianImageFilter<Input, Output>,
      LaplacianRecursiveGaussianImageFilter<Input, Output>>(list);
}

template <class Pixel>
void add_real(std::vector<Override>& list) {
  using Image = Volume<Pixel>;
  add_exact<Pixel>(list);
  add_recursive<Image, Image>(list);
  add<DiscreteGaussianImageFilter<Image>, MeanImageFilter<Image>, ConvolutionImageFilter<Image>,
      FFTConvolutionImageFilter<Image>, GradientMagnitudeImageFilter<Image>,
      LaplacianImageFilter<Image>, UnsharpMaskImageFilter<Image, Image, Pixel>,
      N4BiasFieldCorrectionImageFilter<Image>, BilateralImageFilter<Image>,
      GradientAnisotropicDiffusionImageFilter<Image>,
      WarpImageFilter<Image, Image, Volume<itk::Vector<double, 3>>>,
      WarpImageFilter<Image, Image, itk::VectorImage<double, 3>>>(list);
}

void add_masks(std::vector<Override>& list) {
  using Mask = Volume<std::uint8_t>;
  using Flat = itk::FlatStructuringElement<3>;
  using Ball = itk::BinaryBallStructuringElement<std::uint8_t, 3>;
  add<BinaryDilateImageFilter<Mask, Mask, Flat>, BinaryDilateImageFilter<Mask, Mask, Ball>,
      BinaryErodeImageFilter<Mask, Mask, Flat>, BinaryErodeImageFilter<Mask, Mask, Ball>,
      BinaryFillholeImageFilter<Mask>, ConnectedComponentImageFilter<Mask, Volume<std::uint32_t>>,
      SignedMaurerDistanceMapImageFilter<Mask, Volume<float>>>(list);
}

}  // namespace

std::vector<Override> overrides() {
  using Floats = Volume<float>;
  std::vector<Override> list;
  add_real<float>(list);
  add_real<double>(list);
  add_recursive<Volume<double>, Floats>(list);  // SimpleITK's, for an image of doubles.
  add<WarpImageFilter<Floats, Floats, Volume<itk::Vector<float, 3>>>,
      WarpImageFilter<Floats, Floats, itk::VectorImage<float, 3>>>(list);
  add_exact<std::uint8_t>(list);
  add_exact<std::int16_t>(list);
  add_exact<std::uint16_t>(list);
  add_masks(list);
  return list;
}

}  // namespace volfilt::factory
