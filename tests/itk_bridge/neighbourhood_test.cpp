// The selecting filters, the mean and the derivatives against ITK's own, at every voxel.

#include <itkFlatStructuringElement.h>
#include <itkGrayscaleMorphologicalClosingImageFilter.h>

#include "beside_itk.h"
#include "volfilt/itk/GradientMagnitudeImageFilter.h"
#include "volfilt/itk/GradientMagnitudeRecursiveGaussianImageFilter.h"
#include "volfilt/itk/GrayscaleDilateImageFilter.h"
#include "volfilt/itk/GrayscaleErodeImageFilter.h"
#include "volfilt/itk/LaplacianImageFilter.h"
#include "volfilt/itk/LaplacianRecursiveGaussianImageFilter.h"
#include "volfilt/itk/MeanImageFilter.h"
#include "volfilt/itk/MedianImageFilter.h"
#include "volfilt/itk/UnsharpMaskImageFilter.h"

namespace volfilt::test {
namespace {

using Image2i = itk::Image<std::int32_t, 2>;
using Element = itk::FlatStructuringElement<3>;
using Median3f = MedianImageFilter<Image3f>;
using Median2i = MedianImageFilter<Image2i>;
using Mean3f = MeanImageFilter<Image3f>;
using Dilate = GrayscaleDilateImageFilter<Image3f, Image3f, Element>;
using Erode = GrayscaleErodeImageFilter<Image3f, Image3f, Element>;
using Gradient = GradientMagnitudeImageFilter<Image3f>;
using Laplacian = LaplacianImageFilter<Image3f>;
using SmoothGradient = GradientMagnitudeRecursiveGaussianImageFilter<Image3f>;
using SmoothLaplacian = LaplacianRecursiveGaussianImageFilter<Image3f>;
using Sharpen = UnsharpMaskImageFilter<Image3f>;

constexpr std::array<itk::Size<3>, 4> kRadii = {
    {{{1, 1, 1}}, {{2, 2, 2}}, {{3, 0, 1}}, {{1, 4, 2}}}};

class Neighbourhood : public BesideItk {
 protected:
  const Image3f::Pointer noise = random_image<Image3f>(kSmall);
};

TEST_P(Neighbourhood, MedianIsExactAndMeanIsWithinRounding) {
  for (const Index3 size : kSizes) {
    for (const itk::Size<3>& radius : kRadii) {
      SCOPED_TRACE(testing::Message() << to_string(size) << ", radius " << radius);
      const auto setup = [&](auto& filter) { filter.SetRadius(radius); };
      check<Median3f>(random_image<Image3f>(size), 0, setup);
      check<Mean3f>(random_image<Image3f>(size), kRounding, setup);
    }
  }
  check<Median2i>(random_image<Image2i>(), 0, [](auto& filter) { filter.SetRadius({{2, 1}}); });
}

TEST_P(Neighbourhood, ARadiusBeyondTheEnginesRunsItksCodeAndANegativeOneIsRefused) {
  expect_itks_code<Median2i>(random_image<Image2i>({3, 2, 1}), "radius", [](auto& filter) {
    filter.SetRadius({{501, 0}});
  });
  expect_refusal(ours<Median3f>(noise, [](auto& filter) { filter.SetRadius(-1); }), "radius");
}

TEST_P(Neighbourhood, MorphologyIsExactWithABoxOrABall) {
  for (const Index3 size : kSizes) {
    const auto input = random_image<Image3f>(size);
    check<Dilate>(input, 0);
    for (const itk::Size<3>& radius : kRadii) {
      SCOPED_TRACE(testing::Message() << to_string(size) << ", radius " << radius);
      for (const Element& element : {Element::Box(radius), Element::Ball(radius)}) {
        const auto setup = [&](auto& filter) {
          filter.SetKernel(element);
          // ITK's usual algorithm for a box goes wrong on a single slice.
          if (size.z == 1) filter.SetAlgorithm(Dilate::AlgorithmEnum::HISTO);
        };
        check<Dilate>(input, 0, setup);
        check<Erode>(input, 0, setup);
      }
    }
  }
}

TEST_P(Neighbourhood, ClosingHasItksSafeBorder) {
  const auto input = random_image<Image3f>(kSmall);
  for (const Morphology::Shape shape : {Morphology::Shape::Box, Morphology::Shape::Ball}) {
    const itk::Size<3> radius{{3, 1, 2}};
    const auto closing =
        itk::GrayscaleMorphologicalClosingImageFilter<Image3f, Image3f, Element>::New();
    closing->SetInput(input);
    closing->SetKernel(shape == Morphology::Shape::Box ? Element::Box(radius)
                                                       : Element::Ball(radius));
    closing->Update();
    Volume<float> ours(pixels(input).box);
    run_here({Morphology{Morphology::Kind::Close, {3, 1, 2}, shape}}, pixels(input), ours.view());
    EXPECT_TRUE(is_near(ours.view(), pixels(closing->GetOutput()), 0));
  }
}

TEST_P(Neighbourhood, OtherMorphologyRunsItksCode) {
  expect_itks_code<Dilate>(noise, "neither a box nor a ball", [](auto& filter) {
    filter.SetKernel(Element::Cross({{2, 2, 2}}));
  });
  expect_itks_code<Erode>(noise, "boundary value", [](auto& filter) { filter.SetBoundary(0); });
}

// At either spacing the kernels' magnitudes sum to more than the factors in these bounds.
TEST_P(Neighbourhood, DifferencesWithAndWithoutSpacing) {
  const auto without_spacing = [](auto& filter) { filter.SetUseImageSpacing(false); };
  for (const Index3 size : kSizes) {
    const auto input = random_image<Image3f>(size);
    check<Gradient>(input, kRounding);
    check<Gradient>(input, kRounding, without_spacing);
    check<Laplacian>(input, 4 * kRounding);

    // ITK 5.2's Laplacian ignores the setting, so it gets unit spacing instead.
    const auto unit = random_image<Image3f>(size);
    unit->SetSpacing(Spacing{1, 1, 1}.data());
    const auto expected = itks<Laplacian>(unit, without_spacing);
    expect_output(*ours<Laplacian>(input, without_spacing), pixels(expected), 4 * kRounding);
  }
}

TEST_P(Neighbourhood, DerivativesOfTheRecursiveGaussian) {
  for (const double sigma : {1.5, 4.0}) {
    for (const bool normalize : {false, true}) {
      const auto setup = [&](auto& filter) {
        filter.SetSigma(sigma);
        filter.SetNormalizeAcrossScale(normalize);
      };
      // Over three axes, the magnitudes of an nth derivative sum to more than 1 / sigma^n.
      const double gain = normalize ? 1 : 1 / sigma;
      check<SmoothGradient>(noise, gain * kRounding, setup);
      check<SmoothLaplacian>(noise, gain * gain * kRounding, setup);
    }
  }
  expect_refusal(ours<SmoothLaplacian>(noise, [](auto& filter) { filter.SetSigma(-1); }), "igma");
}

TEST_P(Neighbourhood, UnsharpMask) {
  check<Sharpen>(noise, 2 * kRounding);  // The kernel's magnitudes sum to 1 + 2 * amount.
  check<Sharpen>(noise, 5 * kRounding, [](auto& filter) {
    filter.SetSigmas(Sharpen::SigmaArrayType(Spacing{1, 3, 2}.data()));
    filter.SetAmount(2);
    filter.SetThreshold(300);
  });
}

/// Expects that `first` hands its work to `second`, and that the result keeps its bits.
template <class First, class Second>
void expect_fusion(const First& first, const Second& second) {
  second->SetInput(first->GetOutput());
  second->Update();
  const Volume<double> apart = as_float64(pixels(second->GetOutput()));
  first->ReleaseDataFlagOn();
  first->Modified();
  second->Update();
  EXPECT_TRUE(first->GetExecution().handed_over);
  EXPECT_TRUE(is_near(pixels(second->GetOutput()), apart.view(), 0));
}

TEST_P(Neighbourhood, ChainsFuseAndKeepTheirBits) {
  expect_fusion(ours<Median3f>(noise), ours<Gradient>(noise));
  expect_fusion(ours<Dilate>(noise), ours<Erode>(noise));
  expect_fusion(ours<Mean3f>(noise), ours<SmoothGradient>(noise));
  expect_fusion(ours<Sharpen>(noise), ours<Median3f>(noise));
  const auto integers = random_image<Image2i>();
  expect_fusion(ours<Median2i>(integers), ours<Median2i>(integers));
}

VOLFILT_ON_EACH_DEVICE(Neighbourhood);

}  // namespace
}  // namespace volfilt::test
