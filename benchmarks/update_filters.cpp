// The `update/...` cases of each filter, at sizes that ITK finishes in a second or so on 16 cores.

#include <itkFlatStructuringElement.h>
#include <itkHessianToObjectnessMeasureImageFilter.h>
#include <itkImageRegionIteratorWithIndex.h>
#include <itkMultiScaleHessianBasedMeasureImageFilter.h>

#include <algorithm>
#include <cmath>

#include "cases.h"
#include "update.h"
#include "volfilt/itk/BilateralImageFilter.h"
#include "volfilt/itk/GradientAnisotropicDiffusionImageFilter.h"
#include "volfilt/itk/GradientMagnitudeImageFilter.h"
#include "volfilt/itk/GradientMagnitudeRecursiveGaussianImageFilter.h"
#include "volfilt/itk/GrayscaleDilateImageFilter.h"
#include "volfilt/itk/GrayscaleErodeImageFilter.h"
#include "volfilt/itk/LaplacianImageFilter.h"
#include "volfilt/itk/LaplacianRecursiveGaussianImageFilter.h"
#include "volfilt/itk/MeanImageFilter.h"
#include "volfilt/itk/MedianImageFilter.h"
#include "volfilt/itk/RichardsonLucyDeconvolutionImageFilter.h"
#include "volfilt/itk/UnsharpMaskImageFilter.h"
#include "volfilt/itk/VesselnessImageFilter.h"
#include "volfilt/itk/WarpImageFilter.h"

namespace volfilt::bench {
namespace {

using Element = itk::FlatStructuringElement<3>;
using Field = itk::Image<itk::Vector<float, 3>, 3>;
using Hessians = itk::Image<itk::SymmetricSecondRankTensor<double, 3>, 3>;

constexpr Index3 kSmall{128, 128, 128};
constexpr Index3 kLarge{256, 256, 256};

template <class Filter, class Setup>
typename Filter::Pointer make(const Floats* input, Setup setup) {
  auto filter = Filter::New();
  filter->SetInput(input);
  setup(*filter);
  return filter;
}

/// A filter of ours beside the ITK class that it derives from, both set up by `setup`.
template <class Filter, class Setup>
Case<Floats> beside_itk(const std::string& name, Index3 size, Setup setup) {
  return {name, size,
          [setup](const Floats* input, Device device) {
            return time_update(make<Filter>(input, setup), device);
          },
          [setup](const Floats* input) {
            [[maybe_unused]] const detail::FftFactory factory;
            return make<typename Filter::Superclass>(input, setup);
          }};
}

Case<Floats> vesselness() {
  const auto scales = [](auto& filter) {
    filter.SetSigmaMinimum(1);
    filter.SetSigmaMaximum(4);
    filter.SetNumberOfSigmaSteps(3);
  };
  return {"vesselness:3", kSmall,
          [scales](const Floats* input, Device device) {
            return time_update(make<VesselnessImageFilter<Floats>>(input, scales), device);
          },
          [scales](const Floats* input) {
            auto filter =
                make<itk::MultiScaleHessianBasedMeasureImageFilter<Floats, Hessians, Floats>>(
                    input, scales);
            filter->SetHessianToMeasureFilter(
                itk::HessianToObjectnessMeasureImageFilter<Hessians, Floats>::New());
            return filter;
          }};
}

/// Waves of up to 4 voxels, as smooth as a scanner's distortion.
Field::Pointer distortion() {
  const auto field = new_image<Field>(kLarge);
  for (itk::ImageRegionIteratorWithIndex<Field> it(field, field->GetBufferedRegion());
       !it.IsAtEnd(); ++it) {
    for (int axis = 0; axis < 3; ++axis) {
      it.Value()[axis] = 4 * std::sin(static_cast<float>(it.GetIndex()[(axis + 1) % 3]) / 20);
    }
  }
  return field;
}

}  // namespace

std::vector<Case<Floats>> filter_cases() {
  const auto defaults = [](auto& /*filter*/) {};
  const auto radius_2 = [](auto& filter) { filter.SetRadius(2); };
  const auto ball_2 = [](auto& filter) { filter.SetKernel(Element::Ball({{2, 2, 2}})); };
  const auto sigma_2 = [](auto& filter) { filter.SetDomainSigma(2.0); };
  const auto five_steps = [](auto& filter) { filter.SetNumberOfIterations(5); };
  const auto distort = [](auto& filter) {
    static const Field::Pointer field = distortion();
    filter.SetDisplacementField(field);
  };
  const auto deblur = [](auto& filter) {
    const Kernel kernel = random_kernel(15);
    const auto image = new_image<Floats>(kernel.size);
    std::copy(kernel.weights.begin(), kernel.weights.end(), image->GetBufferPointer());
    filter.SetKernelImage(image);
    filter.NormalizeOn();
    filter.SetNumberOfIterations(10);
  };
  return {
      beside_itk<MedianImageFilter<Floats>>("median:3", kLarge, defaults),
      beside_itk<MedianImageFilter<Floats>>("median:5", kSmall, radius_2),
      beside_itk<MeanImageFilter<Floats>>("mean:5", kLarge, radius_2),
      beside_itk<GradientMagnitudeImageFilter<Floats>>("gradient", kLarge, defaults),
      beside_itk<LaplacianImageFilter<Floats>>("laplacian", kLarge, defaults),
      beside_itk<GradientMagnitudeRecursiveGaussianImageFilter<Floats>>("recursive-gradient:1",
                                                                        kLarge, defaults),
      beside_itk<LaplacianRecursiveGaussianImageFilter<Floats>>("recursive-laplacian:1", kLarge,
                                                                defaults),
      beside_itk<UnsharpMaskImageFilter<Floats>>("unsharp:1", kLarge, defaults),
      beside_itk<GrayscaleDilateImageFilter<Floats, Floats, Element>>("dilate-box:5", kLarge,
                                                                      radius_2),
      beside_itk<GrayscaleErodeImageFilter<Floats, Floats, Element>>("erode-ball:5", kSmall,
                                                                     ball_2),
      vesselness(),
      beside_itk<WarpImageFilter<Floats, Floats, Field>>("warp", kLarge, distort),
      beside_itk<BilateralImageFilter<Floats>>("bilateral:2", kSmall, sigma_2),
      beside_itk<GradientAnisotropicDiffusionImageFilter<Floats>>("diffusion:5", kSmall,
                                                                  five_steps),
      beside_itk<RichardsonLucyDeconvolutionImageFilter<Floats>>("deconvolve:15x10", kSmall,
                                                                 deblur),
  };
}

}  // namespace volfilt::bench
