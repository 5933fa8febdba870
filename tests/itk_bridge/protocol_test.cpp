// How our filters behave in an ITK pipeline: regions, memory, events, errors and fallbacks.

#include <gmock/gmock.h>
#include <itkCommand.h>

#include <cmath>
#include <cstdint>
#include <memory>

#include "in_a_pipeline.h"

namespace volfilt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

TEST_P(InAPipeline, ARegionReadsOnlyItsHalo) {
  const Box region{{0, 4, 108}, {5, 3, 2}};
  const auto source = copier(input);
  const ConvolutionSettings settings;
  const auto convolve = make_here<Convolution>(source->GetOutput(), settings);
  convolve->GetOutput()->SetRequestedRegion(detail::region_of<3>(region));
  convolve->Update();
  EXPECT_TRUE(ran_on(convolve->GetExecution(), device()));
  EXPECT_TRUE(pixels(convolve->GetOutput()).box == region);
  EXPECT_TRUE(pixels(source->GetOutput()).box == (Box{{-1, 4, 106}, {7, 5, 6}}));
  EXPECT_TRUE(agrees(convolve->GetOutput(), settings));
}

TEST_P(InAPipeline, ARegionOutsideTheImageIsRefused) {
  blur->GetOutput()->SetRequestedRegion(detail::region_of<3>({{90, 4, 100}, {2, 2, 2}}));
  EXPECT_THROW(blur->Update(), itk::InvalidRequestedRegionError);
}

TEST_P(InAPipeline, StreamedEqualsItksWholeResult) {
  for (const Boundary boundary : kItkBoundaries) {
    SCOPED_TRACE(to_string(boundary));
    GaussianSettings gaussian;
    gaussian.first_pass = boundary;
    const auto source = copier(input);
    const auto first = make_here<Blur>(source->GetOutput(), gaussian);
    EXPECT_TRUE(agrees(streamed(first->GetOutput()), gaussian));
    EXPECT_TRUE(ran_on(first->GetExecution(), device()));

    for (const bool valid_region : {false, true}) {
      ConvolutionSettings settings;
      settings.boundary = boundary;
      settings.valid_region = valid_region;
      const auto second = make_here<Convolution>(source->GetOutput(), settings);
      EXPECT_TRUE(agrees(streamed(second->GetOutput()), settings));
      EXPECT_TRUE(ran_on(second->GetExecution(), device()));
    }
  }
}

TEST_P(InAPipeline, StreamedSeparableFollowsEachOfTheFiveRules) {
  for (const Boundary boundary : kBoundaries) {
    const Separable separable{{random_taps(50), {1}, random_taps(6)}, boundary};
    const auto source = copier(input);
    const auto filter = copier(source->GetOutput());
    filter->SetDevice(device());
    filter->SetTaps(0, separable.taps[0]);
    filter->SetTaps(2, separable.taps[2]);
    filter->SetBoundary(boundary);
    EXPECT_TRUE(
        matches_reference({separable}, pixels(input), pixels(streamed(filter->GetOutput()))));
    EXPECT_TRUE(ran_on(filter->GetExecution(), device()));
  }
}

TEST_P(InAPipeline, TheKernelMayComeFromAFilterThatHasNotRun) {
  const ConvolutionSettings settings;
  const auto convolve = make_here<Convolution>(input, settings);
  const auto kernel = copier(convolve->GetKernelImage());
  convolve->SetKernelImage(kernel->GetOutput());
  convolve->Update();
  EXPECT_TRUE(agrees(convolve->GetOutput(), settings));
}

TEST_P(InAPipeline, AnEditedInputIsFilteredAgain) {
  blur->Update();
  input->GetBufferPointer()[700] = 5000;
  input->Modified();
  blur->Update();
  EXPECT_TRUE(agrees(blur->GetOutput(), blur_settings));
}

TEST_P(InAPipeline, AGraftedOutputIsFilledInPlace) {
  std::vector<double> own(pixels(input).box.voxels());
  for (const bool allocated : {true, false}) {
    const auto target = Image3d::New();
    target->SetRegions(input->GetLargestPossibleRegion());
    if (allocated) target->GetPixelContainer()->SetImportPointer(own.data(), own.size());
    blur->GraftOutput(target);
    blur->Modified();
    blur->Update();
    ASSERT_EQ(blur->GetOutput()->GetBufferPointer(), target->GetBufferPointer());
    EXPECT_EQ(target->GetBufferPointer() == own.data(), allocated);
    EXPECT_TRUE(agrees(target, blur_settings));
  }
}

TEST_P(InAPipeline, ThePooledOutputCanBeTakenOver) {
  blur->Update();
  auto* container = blur->GetOutput()->GetPixelContainer();
  EXPECT_NE(dynamic_cast<detail::PooledContainer<double>*>(container), nullptr);
  container->ContainerManageMemoryOff();
  const std::unique_ptr<double[]> taken(container->GetBufferPointer());
  EXPECT_TRUE(agrees(blur->GetOutput(), blur_settings));
}

TEST_P(InAPipeline, ProgressRisesToOne) {
  std::vector<float> seen;
  blur->AddObserver(itk::ProgressEvent(),
                    [&](const itk::EventObject&) { seen.push_back(blur->GetProgress()); });
  blur->Update();
  ASSERT_FALSE(seen.empty());
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));
  EXPECT_EQ(seen.back(), 1);
}

TEST_P(InAPipeline, AnAbortThrowsAndTheNextUpdateWorks) {
  bool aborted = false;
  blur->AddObserver(itk::AbortEvent(), [&](const itk::EventObject&) { aborted = true; });
  blur->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    if (!aborted) blur->AbortGenerateDataOn();
  });
  EXPECT_THROW(blur->Update(), itk::ProcessAborted);
  EXPECT_TRUE(aborted);
  EXPECT_EQ(to_string(blur->GetExecution()), "nothing");
  blur->Update();
  EXPECT_TRUE(agrees(blur->GetOutput(), blur_settings));
}

TEST_P(InAPipeline, AGaussianCutShortWarnsOnceAndStaysFinite) {
  blur->SetSigmaArray(Blur::ArrayType(std::array<double, 3>{30, 1, 1}.data()));
  testing::internal::CaptureStderr();
  const Image3d::Pointer output = streamed(blur->GetOutput());
  const std::string shown = testing::internal::GetCapturedStderr();
  EXPECT_THAT(shown, HasSubstr("maximum kernel width of 32"));
  EXPECT_EQ(std::count(shown.begin(), shown.end(), '\n'), 1);
  EXPECT_THAT(blur->GetExecution().warnings, ElementsAre(HasSubstr("along x")));
  EXPECT_THAT(as_float64(pixels(output)).voxels, testing::Each(testing::DoubleNear(0, 1000)));
}

TEST_P(InAPipeline, IntegersSaturateWithAWarning) {
  const Quiet quiet;
  const auto filter = SeparableConvolutionImageFilter<Image3d, Bytes>::New();
  filter->SetDevice(device());
  filter->SetInput(image_of<Image3d>({{}, {4, 1, 1}}, Taps{-3, 0.8, 100, 200}));
  filter->SetTaps(0, {2});
  filter->Update();
  EXPECT_THAT(as_float64(pixels(filter->GetOutput())).voxels, ElementsAre(0, 2, 200, 255));
  EXPECT_THAT(filter->GetExecution().warnings, ElementsAre(HasSubstr("2 pixels")));
}

TEST_P(InAPipeline, AnAbortLeavesNoHalfMadeRegionBehind) {
  blur->GetOutput()->SetRequestedRegion(detail::region_of<3>({{0, 4, 108}, {5, 3, 2}}));
  blur->Update();
  const auto tag = blur->AddObserver(itk::ProgressEvent(),
                                     [&](const itk::EventObject&) { blur->AbortGenerateDataOn(); });
  EXPECT_THROW(blur->UpdateLargestPossibleRegion(), itk::ProcessAborted);
  EXPECT_TRUE(pixels(blur->GetOutput()).box.empty());
  blur->RemoveObserver(tag);
  blur->Update();
  EXPECT_TRUE(agrees(blur->GetOutput(), blur_settings));
}

TEST_P(InAPipeline, NoStaleCopySurvivesAStockFilterOrAnEdit) {
  const auto stock = Stock::New();
  stock->SetInput(blur->GetOutput());
  const auto last = make_here<Blur>(stock->GetOutput(), blur_settings);
  for (const bool release : {false, true}) {
    blur->SetReleaseDataFlag(release);
    stock->SetReleaseDataFlag(release);
    for (int round = 0; round < 2; ++round) {
      input->GetBufferPointer()[700] += 5000;
      input->Modified();
      last->Update();
      const auto once = itk_result(copy_as<Image3d>(input), blur_settings);
      EXPECT_TRUE(is_near(pixels(last->GetOutput()), pixels(itk_result(once, blur_settings)),
                          2 * tolerance(blur_settings, pixels(input), VoxelType::Float64)));
    }
  }
}

VOLFILT_ON_EACH_DEVICE(InAPipeline);

using TooLittleGpuMemory = OnGpu;

TEST_F(TooLittleGpuMemory, IsAnErrorOnANamedGpuAndTheFilterWorksAfterwards) {
  const auto input = random_image<Image3d>();
  const auto blur = make_filter<Blur>(input, GaussianSettings{});
  blur->SetDevice(Device::cuda());
  blur->SetGpuMemory(1000);
  EXPECT_THROW(blur->Update(), itk::MemoryAllocationError);
  EXPECT_THAT(error_of(*blur), HasSubstr("of GPU memory"));
  EXPECT_TRUE(pixels(blur->GetOutput()).box.empty());
  blur->SetGpuMemory(0);
  blur->Update();
  EXPECT_TRUE(is_near(pixels(blur->GetOutput()), pixels(itk_result(input, GaussianSettings{})),
                      tolerance(GaussianSettings{}, pixels(input), VoxelType::Float64)));
}

TEST_F(TooLittleGpuMemory, MakesAutoUseTheCpuAndWarn) {
  const Quiet quiet;
  const auto filter =
      make_filter<Convolution>(random_image<Image3d>({160, 160, 160}),
                               ConvolutionSettings{random_convolve({9, 9, 9}).kernel});
  filter->SetDevice(Device::cuda());  // Once it has started, `auto` wants it for this much work.
  filter->Update();
  filter->SetDevice(Device{});
  filter->SetGpuMemory(1000);
  filter->Update();
  EXPECT_TRUE(ran_on(filter->GetExecution(), Device::cpu()));
  EXPECT_THAT(filter->GetExecution().warnings, ElementsAre(HasSubstr("of GPU memory")));
}

TEST(Fallback, ASubclassOfAStockConditionRunsItksCode) {
  struct Custom : itk::ZeroFluxNeumannBoundaryCondition<Image3d> {
  } custom;
  const auto input = random_image<Image3d>();
  const auto blur = make_filter<Blur>(input, GaussianSettings{});
  blur->SetDevice(Device::cpu());
  blur->SetRealBoundaryCondition(&custom);
  blur->Update();
  EXPECT_EQ(to_string(blur->GetExecution()),
            "ITK's own code: the boundary condition is a custom one");
  EXPECT_THAT(blur->GetExecution().warnings, IsEmpty());
  EXPECT_TRUE(is_near(pixels(blur->GetOutput()), pixels(itk_result(input, GaussianSettings{})), 0));
}

TEST(Fallback, AConstantOtherThanZeroRunsItksCodeAndWarnsIfAGpuWasAskedFor) {
  const Quiet quiet;
  itk::ConstantBoundaryCondition<Image3d> seven;
  seven.SetConstant(7);
  const auto convolve = make_filter<Convolution>(image_of<Image3d>({{}, {3, 1, 1}}, Taps{1, 2, 3}),
                                                 ConvolutionSettings{{{3, 1, 1}, {1, 1, 1}}});
  convolve->SetDevice(Device::cuda());
  convolve->SetBoundaryCondition(&seven);
  convolve->Update();
  EXPECT_THAT(as_float64(pixels(convolve->GetOutput())).voxels, ElementsAre(10, 6, 12));
  EXPECT_THAT(convolve->GetExecution().why_itk, HasSubstr("not zero"));
  EXPECT_THAT(convolve->GetExecution().warnings, ElementsAre(HasSubstr("not the GPU")));
}

/// Blurs a constant image, checks that it stays so, and returns why ITK's code did it.
template <class Image>
std::string why_itk_blurs(const typename Image::PixelType& value) {
  const Quiet quiet;
  const auto image = Image::New();
  image->SetRegions(Image::SizeType::Filled(4));
  image->Allocate();
  image->FillBuffer(value);
  const auto blur = DiscreteGaussianImageFilter<Image>::New();
  blur->SetInput(image);
  blur->SetVariance(1.0);
  blur->Update();
  EXPECT_EQ(blur->GetOutput()->GetPixel({}), value);
  return blur->GetExecution().why_itk;
}

TEST(Fallback, OtherImageTypesRunItksCode) {
  using Vector = itk::Vector<float, 2>;
  EXPECT_THAT((why_itk_blurs<itk::Image<float, 4>>(5)), HasSubstr("three dimensions"));
  EXPECT_THAT((why_itk_blurs<itk::Image<Vector, 2>>(Vector(5.0F))), HasSubstr("pixels"));
}

TEST(Errors, AreItkExceptionsThatNameTheCause) {
  const auto input = random_image<Image3d>({4, 4, 4});
  const auto blur_error = [](const Image3d* from, const GaussianSettings& settings) {
    return error_of(*make_filter<Blur>(from, settings));
  };
  EXPECT_THAT(blur_error(input, {{1, -1, 1}}), HasSubstr("variance"));
  EXPECT_THAT(blur_error(input, {{1, 1, 1}, {0.1, 0.1, 2}}), HasSubstr("maximum error"));
  const auto hollow = Image3d::New();
  hollow->SetRegions(input->GetLargestPossibleRegion());
  EXPECT_THAT(blur_error(hollow, {}), HasSubstr("does not hold the pixels"));

  const auto convolution_error = [&](const ConvolutionSettings& settings) {
    return error_of(*make_filter<Convolution>(input, settings));
  };
  EXPECT_THAT(convolution_error({{{2, 1, 1}, {1, -1}}, {}, true}), HasSubstr("sums to 0"));
  EXPECT_THAT(convolution_error({{{1, 1, 1}, {std::nan("")}}}), HasSubstr("NaN"));
  EXPECT_THAT(convolution_error({{{5, 1, 1}, Taps(5, 1)}, {}, false, true}),
              HasSubstr("5x1x1 kernel leaves no output"));

  const auto filter = copier(input);
  EXPECT_THROW(filter->SetTaps(3, {1}), itk::ExceptionObject);
  const auto in_place = make_filter<Blur>(input, GaussianSettings{});
  in_place->GraftOutput(input);
  EXPECT_THAT(error_of(*in_place), HasSubstr("overlap"));
  filter->SetDevice(Device::cuda(99));
  EXPECT_THAT(error_of(*filter), HasSubstr("volfilt::SeparableConvolutionImageFilter: "));
}

TEST(Settings, OnlyANewValueMakesTheOutputStale) {
  const auto filter = Smooth::New();
  filter->SetTaps({1, 2, 1});
  const auto before = filter->GetMTime();
  filter->SetTaps(2, {1, 2, 1});
  EXPECT_EQ(filter->GetMTime(), before);
  filter->SetGpuMemory(1 << 20);
  EXPECT_GT(filter->GetMTime(), before);
}

TEST(Settings, ItksThreadLimitsCapTheEngine) {
  const auto filter = Smooth::New();
  const int unlimited = detail::thread_cap(*filter);
  if (std::thread::hardware_concurrency() < 2 || unlimited == 1) GTEST_SKIP() << "one thread";

  const auto threads = itk::MultiThreaderBase::GetGlobalDefaultNumberOfThreads();
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(1);
  EXPECT_EQ(detail::thread_cap(*filter), 1);
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads);
  EXPECT_EQ(detail::thread_cap(*filter), unlimited);
  filter->SetNumberOfWorkUnits(1);
  EXPECT_EQ(detail::thread_cap(*filter), 1);
}

}  // namespace
}  // namespace volfilt::test
