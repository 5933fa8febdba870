// Each ITK class with its settings, and the factory. One file, because ITK is slow to compile.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <gtest/gtest.h>
#include <itkConstantBoundaryCondition.h>
#include <itkFlatStructuringElement.h>
#include <itkImage.h>
#include <itkNearestNeighborInterpolateImageFunction.h>
#include <itkPeriodicBoundaryCondition.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "frozen/declarations.h"
#include "frozen/environment.h"
#include "frozen/library.h"
#include "volfilt/itk/BilateralImageFilter.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/itk/EngineFilter.h"
#include "volfilt/itk/Execution.h"
#include "volfilt/itk/FFTConvolutionImageFilter.h"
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
#include "volfilt/itk/SeparableConvolutionImageFilter.h"
#include "volfilt/itk/SmoothingRecursiveGaussianImageFilter.h"
#include "volfilt/itk/UnsharpMaskImageFilter.h"
#include "volfilt/itk/VesselnessImageFilter.h"
#include "volfilt/itk/WarpImageFilter.h"
#include "volfilt/itk/factory.h"

/// Sets a value through a setter, and reads it back through the getter.
#define SET_AND_GET(filter, Name, value) \
  (filter)->Set##Name(value);            \
  EXPECT_TRUE((filter)->Get##Name() == (value))

/// The same for a setting of our own, whose type and default are ours to keep too.
#define HOLD_SETTING(filter, Name, Type, by_default, value)               \
  hold_setting<Type>(*(filter), &decltype(filter)::ObjectType::Set##Name, \
                     &decltype(filter)::ObjectType::Get##Name, by_default, value, #Name)

namespace volfilt::frozen {
namespace {

using Image = ::itk::Image<float, 3>;
using Field = ::itk::Image<::itk::Vector<float, 3>, 3>;
using Element = ::itk::FlatStructuringElement<3>;
using std::is_same_v;

constexpr Image::SizeType kRadius = {{2, 1, 0}};

// The defaults of the template parameters.
template <template <class...> class Filter, class... Rest>
constexpr bool kDefaultsAre = is_same_v<Filter<Image>, Filter<Image, Rest...>>;
static_assert(kDefaultsAre<BilateralImageFilter, Image>);
static_assert(kDefaultsAre<ConvolutionImageFilter, Image, Image>);
static_assert(kDefaultsAre<DiscreteGaussianImageFilter, Image>);
static_assert(kDefaultsAre<FFTConvolutionImageFilter, Image, Image, double>);
static_assert(kDefaultsAre<GradientAnisotropicDiffusionImageFilter, Image>);
static_assert(kDefaultsAre<GradientMagnitudeImageFilter, Image>);
static_assert(kDefaultsAre<GradientMagnitudeRecursiveGaussianImageFilter, Image>);
static_assert(kDefaultsAre<LaplacianImageFilter, Image>);
static_assert(kDefaultsAre<LaplacianRecursiveGaussianImageFilter, Image>);
static_assert(kDefaultsAre<MeanImageFilter, Image>);
static_assert(kDefaultsAre<MedianImageFilter, Image>);
static_assert(kDefaultsAre<RichardsonLucyDeconvolutionImageFilter, Image, Image, double>);
static_assert(kDefaultsAre<SeparableConvolutionImageFilter, Image>);
static_assert(kDefaultsAre<SmoothingRecursiveGaussianImageFilter, Image>);
static_assert(kDefaultsAre<UnsharpMaskImageFilter, Image, float>);
static_assert(kDefaultsAre<VesselnessImageFilter, Image>);

template <class Type, class Filter, class Owner>
void hold_setting(Filter& filter, void (Owner::*set)(Type), Type (Owner::*get)() const,
                  Type by_default, Type value, const char* name) {
  EXPECT_TRUE((filter.*get)() == by_default) << name;
  (filter.*set)(value);
  EXPECT_TRUE((filter.*get)() == value) << name;
}

template <class Result = Image>
typename Result::Pointer blank(const Image::SizeType& size = {{8, 7, 6}}) {
  auto image = Result::New();
  image->SetRegions(size);
  image->SetSpacing(kSampleSpacing.data());
  image->Allocate();
  return image;
}

Image::Pointer sample_image() {
  Image::Pointer image = blank();
  std::copy_n(sample_voxels().begin(), kSampleVoxels, image->GetBufferPointer());
  return image;
}

Image::Pointer kernel_image() {
  Image::Pointer image = blank({{3, 3, 1}});
  std::copy_n(sample_weights().begin(), 9, image->GetBufferPointer());
  return image;
}

std::vector<float> output_of(::itk::ImageSource<Image>* filter) {
  filter->Update();
  const float* voxels = filter->GetOutput()->GetBufferPointer();
  return {voxels, voxels + kSampleVoxels};
}

/// A new filter on the sample, after holding what every class has.
template <class Filter, class Base>
typename Filter::Pointer create(const std::string& name) {
  static_assert(std::is_convertible_v<Filter*, Base*>);
  static_assert(is_same_v<typename Filter::Self, Filter>);
  static_assert(is_same_v<typename Filter::Superclass, Base>);
  static_assert(is_same_v<typename Filter::Pointer, ::itk::SmartPointer<Filter>>);
  static_assert(is_same_v<typename Filter::ConstPointer, ::itk::SmartPointer<const Filter>>);
  static_assert(is_same_v<typename Filter::InputImageType, Image>);
  static_assert(is_same_v<typename Filter::OutputImageType, Image>);

  const DeviceVariable variable("auto");
  auto filter = exactly<typename Filter::Pointer()>(Filter::New)();
  EXPECT_EQ(filter->GetNameOfClass(), "volfilt::" + name);
  HOLD_SETTING(filter, Device, Device, Device{}, Device::cpu());
  HOLD_SETTING(filter, GpuMemory, std::int64_t, 0, 1 << 30);
  EXPECT_FALSE(method<const Execution&() const>(&Filter::GetExecution)(*filter).engine);
  filter->SetInput(sample_image());
  return filter;
}

#define CREATE(Class, ...) create<Class<__VA_ARGS__>, ::itk::Class<__VA_ARGS__>>(#Class)

/// The engine's output, which is also that of the filter's step.
template <class Filter>
std::vector<float> engine_output(const ::itk::SmartPointer<Filter>& filter) {
  std::vector<float> output = output_of(filter);
  EXPECT_TRUE(filter->GetExecution().engine) << filter->GetExecution().why_itk;
  const recipes::Step step = method<recipes::Step() const>(&Filter::MakeStep)(*filter);
  EXPECT_TRUE(sample_after(step.pipeline) == output);
  const Box all{{}, kSize};
  EXPECT_TRUE(method<Box(const Box&, const Box&) const>(&Filter::GetInputBox)(*filter, all, all) ==
              all);
  return output;
}

template <class Filter>
::testing::AssertionResult gives(const ::itk::SmartPointer<Filter>& filter, double fingerprint) {
  return has_fingerprint(engine_output(filter), fingerprint);
}

TEST(FrozenItk, DiscreteGaussian) {
  auto filter = CREATE(DiscreteGaussianImageFilter, Image, Image);
  filter->SetSigma(1.5);
  EXPECT_TRUE(gives(filter, -87.482));
  ::itk::PeriodicBoundaryCondition<Image> periodic;
  filter->SetVariance(2.0);
  filter->SetMaximumError(0.001);
  SET_AND_GET(filter, MaximumKernelWidth, 3);
  SET_AND_GET(filter, FilterDimensionality, 2);
  SET_AND_GET(filter, UseImageSpacing, false);
  SET_AND_GET(filter, InputBoundaryCondition, &periodic);
  EXPECT_TRUE(gives(filter, -71.284));
  EXPECT_FALSE(filter->GetExecution().warnings.empty());
}

TEST(FrozenItk, SmoothingRecursiveGaussian) {
  auto filter = CREATE(SmoothingRecursiveGaussianImageFilter, Image, Image);
  SET_AND_GET(filter, Sigma, 2.0);
  EXPECT_TRUE(gives(filter, -127.056));
  const ::itk::FixedArray<double, 3> sigmas(kSampleSpacing.data());
  SET_AND_GET(filter, SigmaArray, sigmas);
  filter->InPlaceOn();
  EXPECT_TRUE(gives(filter, -101.387));
}

template <class Pointer>
void hold_convolution(const Pointer& filter) {
  const Image::Pointer kernel = kernel_image();
  SET_AND_GET(filter, KernelImage, kernel.GetPointer());
  EXPECT_TRUE(gives(filter, 34.724));
  ::itk::ConstantBoundaryCondition<Image> zero;
  SET_AND_GET(filter, BoundaryCondition, &zero);
  SET_AND_GET(filter, Normalize, true);
  EXPECT_TRUE(gives(filter, 164.311));
  filter->SetOutputRegionModeToValid();
  filter->UpdateLargestPossibleRegion();
  EXPECT_EQ(filter->GetOutput()->GetBufferedRegion().GetNumberOfPixels(), 6U * 5 * 6);
}

TEST(FrozenItk, Convolution) {
  hold_convolution(CREATE(ConvolutionImageFilter, Image, Image, Image));
}

TEST(FrozenItk, FftConvolution) {
  auto filter = CREATE(FFTConvolutionImageFilter, Image, Image, Image, double);
  SET_AND_GET(filter, SizeGreatestPrimeFactor, 5);
  hold_convolution(filter);
}

TEST(FrozenItk, SeparableConvolution) {
  using Filter = SeparableConvolutionImageFilter<Image>;
  auto filter =
      create<Filter, ::itk::ImageToImageFilter<Image, Image>>("SeparableConvolutionImageFilter");
  const auto taps_of = method<const Taps&(unsigned) const>(&Filter::GetTaps);
  EXPECT_EQ(taps_of(*filter, 0), Taps{});
  method<void(const Taps&)> (&Filter::SetTaps)(*filter, Taps{1, 2, 1});
  method<void(unsigned, const Taps&)> (&Filter::SetTaps)(*filter, 1, Taps{1, 3});
  filter->SetTaps(0, {1, 2, 4});
  EXPECT_EQ(taps_of(*filter, 2), (Taps{1, 2, 1}));
  EXPECT_THROW(filter->SetTaps(3, {1}), ::itk::ExceptionObject);
  HOLD_SETTING(filter, Boundary, Boundary, Boundary::Clamp, Boundary::Mirror);
  HOLD_SETTING(filter, Normalize, bool, false, true);
  filter->NormalizeOff();
  EXPECT_FALSE(filter->GetNormalize());
  filter->NormalizeOn();
  EXPECT_TRUE(gives(filter, -59.899));
}

TEST(FrozenItk, Mean) {
  auto filter = CREATE(MeanImageFilter, Image, Image);
  SET_AND_GET(filter, Radius, kRadius);
  EXPECT_TRUE(gives(filter, -51.621));
}

TEST(FrozenItk, Median) {
  auto filter = CREATE(MedianImageFilter, Image, Image);
  SET_AND_GET(filter, Radius, kRadius);
  EXPECT_TRUE(gives(filter, 42.556));
}

template <class Pointer>
void hold_morphology(const Pointer& filter, double with_box, double with_ball) {
  SET_AND_GET(filter, Radius, kRadius);
  EXPECT_TRUE(gives(filter, with_box));
  filter->SetKernel(Element::Ball({{2, 1, 1}}));
  EXPECT_TRUE(gives(filter, with_ball));
}

TEST(FrozenItk, Morphology) {
  hold_morphology(CREATE(GrayscaleDilateImageFilter, Image, Image, Element), -169.248, -97.419);
  hold_morphology(CREATE(GrayscaleErodeImageFilter, Image, Image, Element), 16.391, -116.894);
}

template <class Pointer>
void hold_differences(const Pointer& filter, double per_mm, double per_voxel) {
  EXPECT_TRUE(gives(filter, per_mm));
  SET_AND_GET(filter, UseImageSpacing, false);
  EXPECT_TRUE(gives(filter, per_voxel));
}

TEST(FrozenItk, Differences) {
  hold_differences(CREATE(GradientMagnitudeImageFilter, Image, Image), -31.123, -21.368);
  hold_differences(CREATE(LaplacianImageFilter, Image, Image), -272.594, -629.372);
}

template <class Pointer>
void hold_gaussian_derivative(const Pointer& filter, double fingerprint) {
  SET_AND_GET(filter, Sigma, 2.0);
  SET_AND_GET(filter, NormalizeAcrossScale, true);
  EXPECT_TRUE(gives(filter, fingerprint));
}

TEST(FrozenItk, GaussianDerivatives) {
  hold_gaussian_derivative(CREATE(GradientMagnitudeRecursiveGaussianImageFilter, Image, Image),
                           -27.183);
  hold_gaussian_derivative(CREATE(LaplacianRecursiveGaussianImageFilter, Image, Image), -69.698);
}

TEST(FrozenItk, UnsharpMask) {
  auto filter = CREATE(UnsharpMaskImageFilter, Image, Image, float);
  const ::itk::FixedArray<double, 3> sigmas(kSampleSpacing.data());
  SET_AND_GET(filter, Sigmas, sigmas);
  SET_AND_GET(filter, Amount, 0.75F);
  SET_AND_GET(filter, Threshold, 3.0F);
  SET_AND_GET(filter, Clamp, true);
  EXPECT_TRUE(gives(filter, 151.223));
}

TEST(FrozenItk, Vesselness) {
  using Filter = VesselnessImageFilter<Image>;
  auto filter = create<Filter, ::itk::ImageToImageFilter<Image, Image>>("VesselnessImageFilter");
  HOLD_SETTING(filter, SigmaMinimum, double, 0.2, 1);
  HOLD_SETTING(filter, SigmaMaximum, double, 2, 4);
  HOLD_SETTING(filter, NumberOfSigmaSteps, unsigned, 10, 3);
  HOLD_SETTING(filter, Alpha, double, 0.5, 0.25);
  HOLD_SETTING(filter, Beta, double, 0.5, 0.75);
  HOLD_SETTING(filter, Gamma, double, 5, 3);
  HOLD_SETTING(filter, ObjectDimension, int, 1, 2);
  HOLD_SETTING(filter, BrightObject, bool, true, false);
  HOLD_SETTING(filter, ScaleObjectnessMeasure, bool, true, false);
  filter->BrightObjectOn();
  filter->ScaleObjectnessMeasureOn();
  constexpr double kLogarithmic = 60.288;
  EXPECT_TRUE(gives(filter, kLogarithmic));
  method<void()> (&Filter::SetSigmaStepMethodToEquispaced)(*filter);
  EXPECT_TRUE(gives(filter, 58.344));
  method<void()> (&Filter::SetSigmaStepMethodToLogarithmic)(*filter);
  EXPECT_TRUE(gives(filter, kLogarithmic));
  filter->BrightObjectOff();
  filter->ScaleObjectnessMeasureOff();
  EXPECT_TRUE(gives(filter, -6.307));
}

TEST(FrozenItk, Bilateral) {
  auto filter = CREATE(BilateralImageFilter, Image, Image);
  filter->SetDomainSigma(1.5);
  SET_AND_GET(filter, DomainMu, 2.0);
  SET_AND_GET(filter, RangeSigma, 31.0);
  EXPECT_TRUE(gives(filter, -20.081));
  SET_AND_GET(filter, NumberOfRangeGaussianSamples, 20);
  SET_AND_GET(filter, AutomaticKernelSize, false);
  SET_AND_GET(filter, Radius, kRadius);
  EXPECT_TRUE(gives(filter, 10.702));
}

TEST(FrozenItk, GradientAnisotropicDiffusion) {
  auto filter = CREATE(GradientAnisotropicDiffusionImageFilter, Image, Image);
  SET_AND_GET(filter, NumberOfIterations, 2);
  SET_AND_GET(filter, TimeStep, 0.03125);
  SET_AND_GET(filter, ConductanceParameter, 3.0);
  SET_AND_GET(filter, UseImageSpacing, true);
  EXPECT_TRUE(gives(filter, 40.963));
  EXPECT_EQ(filter->GetElapsedIterations(), 2U);
  SET_AND_GET(filter, UseImageSpacing, false);
  SET_AND_GET(filter, FixedAverageGradientMagnitude, 5.0);
  EXPECT_TRUE(gives(filter, 57.331));
}

// The result depends on the version of ITK, so ITK's own class gives it.
TEST(FrozenItk, RichardsonLucyDeconvolution) {
  ::itk::ConstantBoundaryCondition<Image> zero;
  const auto configure = [&](const auto& filter) {
    filter->SetInput(sample_image());
    filter->SetKernelImage(kernel_image());
    SET_AND_GET(filter, NumberOfIterations, 2);
    SET_AND_GET(filter, Normalize, true);
    SET_AND_GET(filter, BoundaryCondition, &zero);
    SET_AND_GET(filter, SizeGreatestPrimeFactor, 2);
  };
  auto ours = CREATE(RichardsonLucyDeconvolutionImageFilter, Image, Image, Image, double);
  auto theirs = ::itk::RichardsonLucyDeconvolutionImageFilter<Image>::New();
  configure(ours);
  configure(theirs);
  const std::vector<float> found = engine_output(ours);
  const std::vector<float> wanted = output_of(theirs);
  for (std::size_t i = 0; i < kSampleVoxels; ++i) ASSERT_NEAR(found[i], wanted[i], 0.01);
}

TEST(FrozenItk, Warp) {
  auto filter = CREATE(WarpImageFilter, Image, Image, Field);
  const Field::Pointer field = blank<Field>();
  field->FillBuffer(Field::PixelType(sample_field().data()));
  SET_AND_GET(filter, DisplacementField, field.GetPointer());
  filter->SetOutputParametersFromImage(filter->GetInput());
  EXPECT_TRUE(gives(filter, 441.483));
  const auto nearest = ::itk::NearestNeighborInterpolateImageFunction<Image>::New();
  SET_AND_GET(filter, Interpolator, nearest.GetPointer());
  SET_AND_GET(filter, EdgePaddingValue, 7.0F);
  EXPECT_TRUE(gives(filter, 465.563));
}

/// A program's own class.
class Scale : public EngineFilter<Scale, ::itk::ImageToImageFilter<Image, Image>> {
 public:
  const char* GetNameOfClass() const override { return "volfilt::Scale"; }
  void SetFactor(double factor) { this->Set(factor_, factor); }
  recipes::Step MakeStep() const { return recipes::SeparableConvolution{{Taps{factor_}}}.make(); }

 private:
  double factor_ = 1;
};

TEST(FrozenItk, EngineFilterIsABaseForAProgramsOwnClass) {
  auto filter = create<Scale, ::itk::ImageToImageFilter<Image, Image>>("Scale");
  EXPECT_EQ(engine_output(filter).at(0), 10);
  filter->SetFactor(2);
  EXPECT_EQ(engine_output(filter).at(0), 20);
  filter->SetDevice(Device::cuda(9999));
  EXPECT_THROW(filter->Update(), ::itk::ExceptionObject);
}

TEST(FrozenItk, Execution) {
  const Members execution(Execution{RunReport{}, "a cause", {"a warning"}, true});
  static_assert(is_same_v<decltype(Execution::engine), std::optional<RunReport>>);
  EXPECT_FALSE(execution.by_default().engine);
  EXPECT_TRUE(execution.by_position().engine);
  execution.hold<std::string>(&Execution::why_itk, "", "a cause");
  execution.hold<std::vector<std::string>>(&Execution::warnings, {}, {"a warning"});
  execution.hold<bool>(&Execution::handed_over, false, true);
  EXPECT_NE(exactly<std::string(const Execution&)>(to_string)(execution.by_position()), "");
}

TEST(FrozenItk, AChainRunsAsOne) {
  auto first = CREATE(MedianImageFilter, Image, Image);
  auto second = CREATE(MeanImageFilter, Image, Image);
  first->ReleaseDataFlagOn();
  second->SetInput(first->GetOutput());
  EXPECT_TRUE(has_fingerprint(output_of(second), -106.991));
  EXPECT_TRUE(first->GetExecution().handed_over);
}

static_assert(
    is_same_v<ItkFactoryObserver, std::function<void(const std::string&, const Execution&)>>);

#ifdef VOLFILT_HAS_ITK_FACTORY
TEST(FrozenItk, TheFactoryReplacesItksClasses) {
  const DeviceVariable variable("cpu");
  const auto median = [] {
    auto filter = ::itk::MedianImageFilter<Image, Image>::New();
    filter->SetInput(sample_image());
    return output_of(filter);
  };
  std::vector<std::string> ran;
  exactly<void(ItkFactoryObserver)>(observe_itk_factory)(
      [&](const std::string& filter, const Execution& execution) {
        if (execution.engine) ran.push_back(filter);
      });
  exactly<void()>(enable_itk_factory)();
  const std::vector<float> replaced = median();
  exactly<void()>(disable_itk_factory)();
  EXPECT_EQ(median(), replaced);
  observe_itk_factory({});

  ASSERT_EQ(ran.size(), 1U);
  const auto classes = exactly<std::vector<std::string>()>(replaced_itk_classes)();
  EXPECT_EQ(std::count(classes.begin(), classes.end(), ran[0]), 1);
}
#endif

}  // namespace
}  // namespace volfilt::frozen
