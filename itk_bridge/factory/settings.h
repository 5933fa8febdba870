#pragma once

#include <itkBinaryBallStructuringElement.h>
#include <itkFlatStructuringElement.h>

#include <cmath>

#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/itk/GradientMagnitudeRecursiveGaussianImageFilter.h"
#include "volfilt/itk/GrayscaleDilateImageFilter.h"
#include "volfilt/itk/GrayscaleErodeImageFilter.h"
#include "volfilt/itk/LaplacianImageFilter.h"
#include "volfilt/itk/LaplacianRecursiveGaussianImageFilter.h"
#include "volfilt/itk/SmoothingRecursiveGaussianImageFilter.h"
#include "volfilt/itk/UnsharpMaskImageFilter.h"
#include "volfilt/itk/WarpImageFilter.h"

// `check_settings` throws `Inexpressible` for settings at which our class departs from ITK's.
namespace volfilt::factory {

using detail::Inexpressible;

inline void check_settings(itk::ProcessObject& /*filter*/) {}

template <class Input, class Output>
void check_settings(itk::DiscreteGaussianImageFilter<Input, Output>& filter) {
  constexpr double kOverflowingVariance = 709;
  for (unsigned axis = 0; axis < 3; ++axis) {
    const double spacing = filter.GetUseImageSpacing() ? filter.GetInput()->GetSpacing()[axis] : 1;
    if (filter.GetVariance()[axis] > kOverflowingVariance * spacing * spacing) {
      throw Inexpressible("sigma is over 26.6 pixels");
    }
  }
}

/// ITK refuses a sigma of 0, and the rounding of a recursion grows with sigma.
inline void check_recursion(const itk::FixedArray<double, 3>& sigma,
                            const itk::ImageBase<3>& image) {
  constexpr double kWidestSigma = 100;
  for (unsigned axis = 0; axis < 3; ++axis) {
    if (!(sigma[axis] > 0 && sigma[axis] <= kWidestSigma * image.GetSpacing()[axis])) {
      throw Inexpressible("sigma is 0, or over 100 pixels");
    }
  }
}

/// The terms of a narrower derivative all but cancel, which even ITK's double cannot follow.
inline void check_derivative(double sigma, const itk::ImageBase<3>& image) {
  constexpr double kNarrowestSigma = 0.1;
  check_recursion(itk::FixedArray<double, 3>(sigma), image);
  for (const double spacing : image.GetSpacing()) {
    if (sigma < kNarrowestSigma * spacing) throw Inexpressible("sigma is under 0.1 pixels");
  }
}

template <class Input, class Output>
void check_settings(itk::SmoothingRecursiveGaussianImageFilter<Input, Output>& filter) {
  check_recursion(filter.GetSigmaArray(), *filter.GetInput());
}

template <class Input, class Output>
void check_settings(itk::GradientMagnitudeRecursiveGaussianImageFilter<Input, Output>& filter) {
  check_derivative(filter.GetSigma(), *filter.GetInput());
}

template <class Input, class Output>
void check_settings(itk::LaplacianRecursiveGaussianImageFilter<Input, Output>& filter) {
  check_derivative(filter.GetSigma(), *filter.GetInput());
}

template <class Input, class Output, class Precision>
void check_settings(itk::UnsharpMaskImageFilter<Input, Output, Precision>& filter) {
  check_recursion(filter.GetSigmas(), *filter.GetInput());
}

template <class Input, class Output>
void check_settings(itk::LaplacianImageFilter<Input, Output>& filter) {
  constexpr bool kObeysIt = ITK_VERSION_MAJOR > 5 || ITK_VERSION_MINOR >= 4;
  if (!kObeysIt && !filter.GetUseImageSpacing()) throw Inexpressible("UseImageSpacing is off");
}

template <class Input, class Output, class Field>
void check_settings(itk::WarpImageFilter<Input, Output, Field>& filter) {
  // Half a pixel is a common shift, and there rounding decides which neighbour is the nearest.
  using Nearest = itk::NearestNeighborInterpolateImageFunction<Input>;
  if (dynamic_cast<const Nearest*>(filter.GetInterpolator()) != nullptr) {
    throw Inexpressible("the interpolator is nearest-neighbour");
  }
  // ITK reads a field on the output's grid by index, and throws where it has no pixel.
  const Field& field = *filter.GetDisplacementField();
  const Output& output = *filter.GetOutput();
  const double stretch = field.GetSpacing()[0] / output.GetSpacing()[0];
  if (std::abs(stretch - 1) <= filter.GetCoordinateTolerance() &&
      !field.GetLargestPossibleRegion().IsInside(output.GetRequestedRegion())) {
    throw Inexpressible("the field has the output's spacing, but not all of its indices");
  }
}

/// ITK applies a box or a polygon line by line. Only a box gives the same as all at once, and ITK
/// garbles one that overhangs the image.
inline void check_element(const itk::FlatStructuringElement<3>& element, const Index3& size) {
  if (!element.GetDecomposable()) return;
  if (!detail::has_shape(element, Morphology::Shape::Box)) {
    throw Inexpressible("the structuring element is a polygon");
  }
  const Index3 width = detail::index_of(element.GetSize());
  for (int axis = 0; axis < 3; ++axis) {
    if (width[axis] > size[axis]) throw Inexpressible("the box is wider than the image");
  }
}

template <class Pixel>
void check_element(const itk::BinaryBallStructuringElement<Pixel, 3>& /*element*/,
                   const Index3& /*size*/) {}

template <class Input, class Output, class Element>
void check_settings(itk::KernelImageFilter<Input, Output, Element>& filter) {
  check_element(filter.GetKernel(), detail::grid_of(*filter.GetInput()).size);
}

}  // namespace volfilt::factory
