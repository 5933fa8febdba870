// When filters in a row become one run of the engine, and that nobody can tell from their pixels.

#include <gmock/gmock.h>
#include <itkCommand.h>

#include <array>
#include <cstdint>

#include "engine/algorithm_choice.h"
#include "in_a_pipeline.h"

namespace volfilt::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// Three filters in a row, which release their outputs unless a test says otherwise.
class AChain : public InAPipeline {
 protected:
  AChain() {
    last->SetDevice(device());
    last->SetTaps(random_taps(4));
    set_release(true);
  }

  void set_release(bool release) const {
    blur->SetReleaseDataFlag(release);
    middle->SetReleaseDataFlag(release);
  }

  /// What the chain gives when each filter runs alone. It leaves all three stale.
  Image3d::Pointer unfused() const {
    set_release(false);
    blur->Modified();
    last->UpdateLargestPossibleRegion();
    EXPECT_THAT(handed_over(), ElementsAre(false, false));
    const Image3d::Pointer result = copy_as<Image3d>(last->GetOutput());
    last->GetOutput()->FillBuffer(0);
    set_release(true);
    blur->Modified();
    return result;
  }

  std::array<bool, 2> handed_over() const {
    return {blur->GetExecution().handed_over, middle->GetExecution().handed_over};
  }

  void expect_update(const Image3d* expected, std::array<bool, 2> handed) const {
    last->Update();
    EXPECT_EQ(handed_over(), handed);
    EXPECT_TRUE(pixels(last->GetOutput()).box == pixels(expected).box);
    EXPECT_TRUE(is_near(pixels(last->GetOutput()), pixels(expected), 0));
  }

  const Convolution::Pointer middle =
      make_here<Convolution>(blur->GetOutput(), ConvolutionSettings{});
  const Smooth::Pointer last = copier(middle->GetOutput());
};

TEST_P(AChain, CrossesTheBusOnceEachWay) {
  expect_update(unfused(), {true, true});
  const RunReport report = last->GetExecution().engine.value_or(RunReport{});
  const std::int64_t bytes = device() == Device::cpu() ? 0 : pixels(input).bytes();
  EXPECT_EQ(report.operations.size(), 3U);
  EXPECT_EQ(report.uploaded_bytes, bytes);
  EXPECT_EQ(report.downloaded_bytes, bytes);
  EXPECT_EQ(to_string(blur->GetExecution()), "volfilt, fused into the next filter");
  EXPECT_TRUE(pixels(blur->GetOutput()).box.empty());
  EXPECT_TRUE(pixels(middle->GetOutput()).box.empty());
}

TEST_P(AChain, KeepsItsBitsUnderEachBoundaryRuleWholeOrStreamed) {
  for (const Boundary earlier : kItkBoundaries) {
    for (const Boundary later : kBoundaries) {
      SCOPED_TRACE(testing::Message() << to_string(earlier) << " then " << to_string(later));
      blur->SetInputBoundaryCondition(condition<Image3d>(earlier));
      middle->SetBoundaryCondition(condition<Image3d>(earlier));
      last->SetBoundary(later);
      const Image3d::Pointer expected = unfused();
      expect_update(expected, {true, true});
      blur->Modified();
      EXPECT_TRUE(is_near(pixels(streamed(last->GetOutput())), pixels(expected), 0));
      EXPECT_THAT(handed_over(), ElementsAre(true, true));
    }
  }
}

TEST_P(AChain, SeesAnEditedInput) {
  last->Update();
  const Image3d::Pointer before = copy_as<Image3d>(last->GetOutput());
  input->GetBufferPointer()[700] = 5000;
  input->Modified();
  last->Update();
  const Image3d::Pointer after = copy_as<Image3d>(last->GetOutput());
  EXPECT_FALSE(is_near(pixels(after), pixels(before), 0));
  EXPECT_TRUE(is_near(pixels(after), pixels(unfused()), 0));
}

TEST_P(AChain, EndsAtAValidConvolution) {
  middle->SetOutputRegionModeToValid();
  expect_update(unfused(), {true, false});
}

TEST_P(AChain, BreaksAroundAKernelThatMayGoByFft) {
  const Kernel kernel = random_convolve({9, 9, 9}).kernel;
  middle->SetKernelImage(image_of<Image3d>({{}, kernel.size}, kernel.weights));
  expect_update(unfused(), {false, false});
}

TEST_P(AChain, HoldsOnlyKernelsThatTheEngineSumsDirectly) {
  const Convolve largest = random_convolve({Convolve::kAlwaysDirectWeights / 49, 7, 7});
  for (const std::int64_t edge : {8, 250, 506, 4000}) {
    const auto chosen = engine::choose_algorithm(Convolve{largest.kernel}, {edge, edge, edge},
                                                 VoxelType::Float32, device().kind);
    EXPECT_THAT(chosen.describe(), HasSubstr("directly"));
  }
}

TEST_P(AChain, BreaksWhereSettingsDiffer) {
  blur->SetGpuMemory(1 << 30);
  expect_update(unfused(), {false, true});
}

TEST_P(AChain, BreaksAroundItksOwnCode) {
  const Quiet quiet;
  itk::ConstantBoundaryCondition<Image3d> seven;
  seven.SetConstant(7);
  middle->SetBoundaryCondition(&seven);
  expect_update(unfused(), {false, false});
}

TEST_P(AChain, GivesAnObserverThePixelsThatItMayRead) {
  const Image3d::Pointer expected = unfused();
  bool seen = false;
  blur->AddObserver(itk::EndEvent(), [&](const itk::EventObject&) {
    seen = !pixels(blur->GetOutput()).box.empty() && agrees(blur->GetOutput(), blur_settings);
  });
  expect_update(expected, {false, true});
  EXPECT_TRUE(seen);
}

TEST_P(AChain, FillsAGraftedOutput) {
  const Image3d::Pointer expected = unfused();
  const Image3d::Pointer target = copy_as<Image3d>(input);
  blur->GraftOutput(target);
  expect_update(expected, {false, true});
  EXPECT_TRUE(agrees(target, blur_settings));
}

TEST_P(AChain, StillServesAStockFilterAndADirectUpdate) {
  const auto stock = Stock::New();
  stock->SetInput(blur->GetOutput());
  last->Update();
  stock->Update();
  EXPECT_TRUE(pixels(stock->GetOutput()).box == pixels(input).box);
  EXPECT_TRUE(agrees(stock->GetOutput(), blur_settings));

  blur->Modified();
  last->Update();
  ASSERT_THAT(handed_over(), ElementsAre(true, true));
  blur->Update();
  EXPECT_TRUE(ran_on(blur->GetExecution(), device()));
  EXPECT_TRUE(agrees(blur->GetOutput(), blur_settings));
}

TEST_P(AChain, MayMakeItsKernelFromItsOwnImage) {
  blur->SetInput(random_image<Image3d>({5, 4, 3}));
  middle->SetKernelImage(blur->GetOutput());
  expect_update(unfused(), {false, true});

  const auto stock = Stock::New();
  stock->SetInput(blur->GetOutput());
  middle->SetKernelImage(stock->GetOutput());
  expect_update(unfused(), {true, true});
}

TEST_P(AChain, LosesNothingToAnAbortEvenUnderTheGlobalFlag) {
  const Image3d::Pointer expected = unfused();
  set_release(false);
  bool aborted = false;
  last->AddObserver(itk::AbortEvent(), [&](const itk::EventObject&) { aborted = true; });
  last->AddObserver(itk::ProgressEvent(), [&](const itk::EventObject&) {
    if (!aborted) last->AbortGenerateDataOn();
  });
  itk::DataObject::SetGlobalReleaseDataFlag(true);
  EXPECT_THROW(last->Update(), itk::ProcessAborted);
  EXPECT_NO_THROW(expect_update(expected, {true, true}));
  itk::DataObject::SetGlobalReleaseDataFlag(false);
  EXPECT_TRUE(pixels(input).box.empty());
}

TEST_P(AChain, WorksAgainAfterAProducerFailed) {
  const Image3d::Pointer expected = unfused();
  const auto hollow = Image3d::New();
  hollow->SetRegions(input->GetLargestPossibleRegion());
  blur->SetInput(hollow);
  EXPECT_THAT(error_of(*last), HasSubstr("DiscreteGaussianImageFilter: the input image"));
  blur->SetInput(input);
  expect_update(expected, {true, true});
}

TEST_P(AChain, KeepsAProducersWarnings) {
  const Quiet quiet;
  blur->SetMaximumKernelWidth(1);
  expect_update(unfused(), {true, true});
  EXPECT_THAT(blur->GetExecution().warnings, testing::Contains(HasSubstr("maximum kernel width")));
}

TEST_P(AChain, RoundsIntegersInBetweenAndNeverHidesSaturation) {
  const Quiet quiet;
  const auto first = SeparableConvolutionImageFilter<Bytes>::New();
  const auto second = SeparableConvolutionImageFilter<Bytes>::New();
  first->SetInput(image_of<Bytes>({{}, {3, 1, 1}}, Taps{1, 7, 201}));
  first->SetDevice(device());
  first->ReleaseDataFlagOn();
  second->SetInput(first->GetOutput());
  second->SetDevice(device());

  first->SetTaps(0, {0.25});
  second->SetTaps(0, {4});
  second->Update();
  EXPECT_TRUE(first->GetExecution().handed_over);
  EXPECT_THAT(as_float64(pixels(second->GetOutput())).voxels, ElementsAre(0, 8, 200));

  first->SetTaps(0, {2});
  second->SetTaps(0, {1});
  second->Update();
  EXPECT_THAT(first->GetExecution().warnings, ElementsAre(HasSubstr("1 pixels")));
  EXPECT_THAT(as_float64(pixels(second->GetOutput())).voxels, ElementsAre(2, 14, 255));
}

VOLFILT_ON_EACH_DEVICE(AChain);

}  // namespace
}  // namespace volfilt::test
