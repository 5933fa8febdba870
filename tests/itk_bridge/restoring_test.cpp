// Vesselness, warp, bilateral, diffusion and deconvolution against ITK's own, at every voxel.

#include <itkHessianToObjectnessMeasureImageFilter.h>
#include <itkMultiScaleHessianBasedMeasureImageFilter.h>

#include "beside_itk.h"
#include "volfilt/itk/BilateralImageFilter.h"
#include "volfilt/itk/GradientAnisotropicDiffusionImageFilter.h"
#include "volfilt/itk/RichardsonLucyDeconvolutionImageFilter.h"
#include "volfilt/itk/VesselnessImageFilter.h"
#include "volfilt/itk/WarpImageFilter.h"

namespace volfilt::test {
namespace {

using Image2f = itk::Image<float, 2>;
using Image2s = itk::Image<std::int16_t, 2>;
using Field3d = itk::Image<itk::Vector<double, 3>, 3>;
using Field2f = itk::Image<itk::Vector<float, 2>, 2>;
using Warp3f = WarpImageFilter<Image3f, Image3f, Field3d>;
using Warp2s = WarpImageFilter<Image2s, Image2s, Field2f>;
using Bilateral3f = BilateralImageFilter<Image3f>;
using Diffuse = GradientAnisotropicDiffusionImageFilter<Image3f>;
using Deblur = RichardsonLucyDeconvolutionImageFilter<Image3f>;

Image3f::Pointer noise_through(float (*change)(float), Index3 size = kSmall) {
  const auto image = random_image<Image3f>(size);
  float* values = image->GetBufferPointer();
  std::transform(values, values + size.product(), values, change);
  return image;
}

/// Vectors of up to 3 mm along each axis, on the grid of `like`.
template <class Field, class Pointer>
typename Field::Pointer random_field(const Pointer& like) {
  auto field = Field::New();
  field->CopyInformation(like);
  field->SetRegions(like->GetLargestPossibleRegion());
  field->Allocate();
  std::mt19937 random;
  std::uniform_real_distribution<float> component(-3, 3);
  for (std::int64_t i = 0; i < pixels(like).box.voxels(); ++i) {
    for (auto& value : field->GetBufferPointer()[i]) value = component(random);
  }
  return field;
}

void tilt(Image3f& image, double angle) {
  Image3f::DirectionType direction;
  direction(0, 0) = direction(1, 1) = std::cos(angle);
  direction(0, 1) = -std::sin(angle);
  direction(1, 0) = std::sin(angle);
  direction(2, 2) = 1;
  image.SetDirection(direction);
}

class Restoring : public BesideItk {
 protected:
  template <class Image>
  static void check_vesselness(const Objectness& objectness, bool logarithmic = true) {
    SCOPED_TRACE(testing::Message()
                 << Image::ImageDimension << "D, dimension " << objectness.dimension);
    const auto input = random_image<Image>(kSmall);
    const auto set_measure = [&](auto& filter) {
      filter.SetAlpha(objectness.alpha);
      filter.SetBeta(objectness.beta);
      filter.SetGamma(objectness.gamma);
      filter.SetObjectDimension(objectness.dimension);
      filter.SetBrightObject(objectness.bright);
      filter.SetScaleObjectnessMeasure(objectness.scaled);
    };
    const auto set_scales = [&](auto& filter) {
      filter.SetInput(input);
      filter.SetSigmaMinimum(1.5);
      filter.SetSigmaMaximum(3);
      filter.SetNumberOfSigmaSteps(3);
      if (!logarithmic) filter.SetSigmaStepMethodToEquispaced();
    };
    constexpr unsigned kAxes = Image::ImageDimension;
    using Hessians = itk::Image<itk::SymmetricSecondRankTensor<double, kAxes>, kAxes>;
    const auto measure = itk::HessianToObjectnessMeasureImageFilter<Hessians, Image>::New();
    const auto peer = itk::MultiScaleHessianBasedMeasureImageFilter<Image, Hessians, Image>::New();
    set_measure(*measure);
    set_scales(*peer);
    peer->SetHessianToMeasureFilter(measure);
    peer->Update();

    const auto filter = ours<VesselnessImageFilter<Image>>(input);
    set_measure(*filter);
    set_scales(*filter);
    // The Hessian's kernels have magnitudes that sum to 1, and a scaled score moves about as much
    // as an eigenvalue does. An unscaled one moves by that over gamma.
    expect_output(*filter, pixels(peer->GetOutput()),
                  kRounding / (objectness.scaled ? 1 : objectness.gamma));
  }

  const Image3f::Pointer noise = random_image<Image3f>(kSmall);
};

TEST_P(Restoring, VesselnessOfEachKindOfObject) {
  check_vesselness<Image3f>({});
  check_vesselness<Image3f>({0, 0.5, 0}, false);
  for (const int dimension : {0, 1, 2}) {
    check_vesselness<Image3f>({0.4, 0.7, 30, dimension, false});
    check_vesselness<Image3f>({0.6, 0.4, 50, dimension, true, false});
  }
  check_vesselness<Image2f>({0.4, 0, 30, 0});
  check_vesselness<Image2f>({0.4, 0.7, 30, 1, false});
}

TEST_P(Restoring, VesselnessRefusesNonsense) {
  const auto filter = ours<VesselnessImageFilter<Image3f>>(noise);
  filter->SetObjectDimension(3);
  expect_refusal(filter, "dimension");
  filter->SetSigmaMinimum(5);
  expect_refusal(filter, "below the minimum");
  filter->SetNumberOfSigmaSteps(0);
  expect_refusal(filter, "at least one sigma");
}

TEST_P(Restoring, WarpBetweenAnyGrids) {
  tilt(*noise, 0.3);
  noise->SetOrigin(Spacing{5, -3, 2}.data());
  const auto other = random_image<Image3f>({8, 9, 7});
  other->SetSpacing(Spacing{1.3, 1.2, 2.51}.data());
  other->SetOrigin(Spacing{6, -2, 3}.data());
  tilt(*other, 0.2);
  for (const auto& field_grid : {noise, other}) {
    for (const auto& output_grid : {noise, other}) {
      for (const bool nearest : {false, true}) {
        check<Warp3f>(noise, nearest ? 0 : kRounding, [&](auto& filter) {
          filter.SetDisplacementField(random_field<Field3d>(field_grid));
          filter.SetOutputParametersFromImage(output_grid);
          filter.SetEdgePaddingValue(-7);
          if (nearest)
            filter.SetInterpolator(itk::NearestNeighborInterpolateImageFunction<Image3f>::New());
        });
      }
    }
  }
}

TEST_P(Restoring, WarpOfIntegersInTwoDimensions) {
  const auto input = random_image<Image2s>();
  input->SetRegions(input->GetLargestPossibleRegion().GetSize());
  check<Warp2s>(input, 1, [&](auto& filter) {  // ITK truncates, and we round.
    filter.SetDisplacementField(random_field<Field2f>(input));
    filter.SetOutputSpacing(input->GetSpacing());
  });
}

TEST_P(Restoring, OtherWarpsRunItksCode) {
  struct Custom : itk::LinearInterpolateImageFunction<Image3f> {
    using Pointer = itk::SmartPointer<Custom>;
    itkSimpleNewMacro(Custom);
  };
  const auto field = random_field<Field3d>(noise);
  expect_itks_code<Warp3f>(noise, "interpolator", [&](auto& filter) {
    filter.SetDisplacementField(field);
    filter.SetOutputParametersFromImage(noise);
    filter.SetInterpolator(Custom::New());
  });
  const auto larger = random_image<Image3f>();
  expect_itks_code<Warp3f>(noise, "indices", [&](auto& filter) {
    filter.SetDisplacementField(random_field<Field3d>(larger));
    filter.SetOutputParametersFromImage(larger);
  });
}

// The result is a weighted mean, so it has the bound of a blur if each neighbour is on ITK's stair.
// Whole numbers, as in a scan, fall on the very edges of the stairs.
TEST_P(Restoring, BilateralOfWholeNumbers) {
  for (const Index3 size : {kSmall, Index3{9, 7, 1}}) {
    const auto input = noise_through([](float value) { return std::round(value); }, size);
    for (const double range_sigma : {50.0, 30.0, 70.0, 110.0, 300.0, 410.0}) {
      SCOPED_TRACE(range_sigma);
      check<Bilateral3f>(input, kRounding, [&](auto& filter) {
        filter.SetDomainSigma(Bilateral3f::ArrayType(Spacing{0.9, 1, 2}.data()));
        filter.SetDomainMu(2);
        filter.SetRangeSigma(range_sigma);
      });
    }
    check<Bilateral3f>(input, kRounding, [](auto& filter) {
      filter.AutomaticKernelSizeOff();
      filter.SetRadius({{2, 0, 1}});
      filter.SetNumberOfRangeGaussianSamples(7);
    });
  }
  expect_refusal(ours<Bilateral3f>(noise, [](auto& filter) { filter.SetRangeSigma(0); }),
                 "range sigma");
}

// A stable step is a weighted mean, which does not magnify the rounding of the steps before it.
TEST_P(Restoring, DiffusionWithEachSetting) {
  for (const Index3 size : {kSmall, Index3{9, 7, 1}}) {
    const auto input = random_image<Image3f>(size);
    check<Diffuse>(input, kRounding);
    check<Diffuse>(input, kRounding, [](auto& filter) {
      filter.SetNumberOfIterations(5);
      filter.SetConductanceParameter(3);
      filter.SetTimeStep(0.04);
    });
    check<Diffuse>(input, kRounding, [](auto& filter) {
      filter.SetNumberOfIterations(2);
      filter.SetUseImageSpacing(false);
      filter.SetFixedAverageGradientMagnitude(800);
    });
  }
}

TEST_P(Restoring, DiffusionCountsRefusesAndFallsBack) {
  const auto filter = ours<Diffuse>(noise, [](auto& it) { it.SetNumberOfIterations(3); });
  filter->Update();
  EXPECT_EQ(filter->GetElapsedIterations(), 3U);
  filter->SetTimeStep(1);
  expect_refusal(filter, "unstable");
  expect_itks_code<Diffuse>(noise, "every iteration",
                            [](auto& it) { it.SetConductanceScalingUpdateInterval(2); });
  expect_itks_code<Diffuse>(noise, "observer", [](auto& it) {
    it.AddObserver(itk::IterationEvent(), [](const itk::EventObject&) {});
  });
}

Image3f::Pointer positive_kernel(Index3 size) {
  Taps weights = random_taps(size.product());
  for (double& weight : weights) weight = std::abs(weight);
  return image_of<Image3f>({{}, size}, weights);
}

// Each iteration multiplies by a ratio that has been through two convolutions, and adds their
// relative rounding.
TEST_P(Restoring, DeconvolutionPadsAsItkDoes) {
  constexpr int kIterations = 4;
  const detail::FftFactory factory;
  const auto input = noise_through([](float value) { return 0.4F * value + 600; });
  for (const Index3 size : {Index3{3, 5, 3}, Index3{4, 2, 1}, Index3{9, 8, 7}}) {
    for (const Boundary boundary : kItkBoundaries) {
      SCOPED_TRACE(testing::Message() << to_string(size) << ", " << to_string(boundary));
      const auto setup = [&](auto& filter) {
        filter.SetKernelImage(positive_kernel(size));
        filter.SetNumberOfIterations(kIterations);
        filter.SetNormalize(size.x != 3);
        filter.SetSizeGreatestPrimeFactor(size.x == 4 ? 2 : 5);
        filter.SetBoundaryCondition(condition<Image3f>(boundary));
      };
      if (boundary == Boundary::Wrap && (ITK_VERSION_MAJOR > 5 || ITK_VERSION_MINOR >= 3)) {
        expect_itks_code<Deblur>(input, "periodic", setup);
      } else {
        check<Deblur>(input, 2 * kIterations * kRounding, setup);
      }
    }
  }
  expect_itks_code<Deblur>(input, "observer", [](auto& filter) {
    filter.SetKernelImage(positive_kernel({3, 3, 3}));
    filter.AddObserver(itk::IterationEvent(), [](const itk::EventObject&) {});
  });
}

TEST_P(Restoring, FiltersWithASecondImageRunAlone) {
  const auto first = ours<Diffuse>(noise);
  const auto warp = ours<Warp3f>(first->GetOutput());
  warp->SetDisplacementField(random_field<Field3d>(noise));
  warp->SetOutputParametersFromImage(noise);
  const auto deblur = ours<Deblur>(warp->GetOutput());
  deblur->SetKernelImage(positive_kernel({3, 3, 3}));
  const auto last = ours<Diffuse>(deblur->GetOutput());
  first->ReleaseDataFlagOn();
  warp->ReleaseDataFlagOn();
  deblur->ReleaseDataFlagOn();
  last->Update();
  EXPECT_TRUE(ran_on(first->GetExecution(), device()));
  EXPECT_TRUE(ran_on(warp->GetExecution(), device()));
  EXPECT_TRUE(ran_on(deblur->GetExecution(), device()));
}

VOLFILT_ON_EACH_DEVICE(Restoring);

}  // namespace
}  // namespace volfilt::test
