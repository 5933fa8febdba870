// Our ITK filters against ITK's own, at every voxel.

#include <gmock/gmock.h>

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "itk_reference.h"
#include "support/devices.h"
#include "support/program.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/itk/FFTConvolutionImageFilter.h"
#include "volfilt/itk/SeparableConvolutionImageFilter.h"
#include "volfilt/itk/SmoothingRecursiveGaussianImageFilter.h"

namespace volfilt::test {
namespace {

using Blur3f = DiscreteGaussianImageFilter<Image3f>;
using Convolve3f = ConvolutionImageFilter<Image3f, Image3d>;
using Fft3f = FFTConvolutionImageFilter<Image3f, Image3d>;
using Recursive3f = SmoothingRecursiveGaussianImageFilter<Image3f>;
using Image2f = itk::Image<float, 2>;
using Image3s = itk::Image<std::int16_t, 3>;

static_assert(std::is_base_of_v<itk::DiscreteGaussianImageFilter<Image3f>, Blur3f>);
static_assert(std::is_base_of_v<itk::ConvolutionImageFilter<Image3f, Image3d>, Convolve3f>);

Kernel outer_product(const std::array<Taps, 3>& taps) {
  Kernel kernel;
  for (int axis = 0; axis < 3; ++axis) {
    kernel.size[axis] = static_cast<std::int64_t>(taps[axis].size());
  }
  for_each_position({{}, kernel.size}, [&](Index3 at) {
    kernel.weights.push_back(taps[0][at.x] * taps[1][at.y] * taps[2][at.z]);
  });
  return kernel;
}

class AgreesWithItk : public OnEachDevice {
 protected:
  /// Updates `filter` on this test's device, and compares its output with `expected`.
  template <class Filter, class Settings>
  static void expect_output(Filter& filter, const Settings& settings, const Image3d* expected) {
    filter.SetDevice(device());
    filter.Update();
    EXPECT_TRUE(ran_on(filter.GetExecution(), device()));
    const ConstView output = pixels(filter.GetOutput());
    EXPECT_TRUE(output.box == pixels(expected).box);
    EXPECT_TRUE(is_near(output, pixels(expected),
                        tolerance(settings, pixels(filter.GetInput()), output.type)));
  }

  template <class Filter, class Settings>
  static void check(const Settings& settings, Index3 size = {23, 19, 17}) {
    const auto input = random_image<typename Filter::InputImageType>(size);
    expect_output(*make_filter<Filter>(input, settings), settings,
                  itk_result(copy_as<Image3d>(input), settings));
  }

  template <class Pixel, unsigned Dimension = 3>
  static void check_separable(std::array<Taps, 3> taps, Boundary boundary = Boundary::Clamp) {
    SCOPED_TRACE(to_string(voxel_type_of<Pixel>()));
    using Image = itk::Image<Pixel, Dimension>;
    const auto input = random_image<Image>();
    const auto filter = SeparableConvolutionImageFilter<Image>::New();
    filter->SetInput(input);
    for (unsigned axis = 0; axis < Dimension; ++axis) filter->SetTaps(axis, taps[axis]);
    filter->SetBoundary(boundary);
    filter->NormalizeOn();

    const ConvolutionSettings dense{outer_product(taps), {}, true, false, boundary};
    expect_output(*filter, dense, itk_result(copy_as<Image3d>(input), dense));
  }
};

TEST(GaussianTaps, AreThoseOfItksOperator) {
  for (const double variance :
       {1e-6, 0.01, 0.25, 1.0, 3.74, 3.75, 4.0, 16.0, 144.0, 256.0, 700.0}) {
    for (const double error : {0.5, 0.1, 0.01, 1e-3, 1e-5}) {
      for (const std::int64_t width : {0, 1, 2, 5, 32, 200}) {
        EXPECT_THAT(itk_gaussian_taps(variance, {error, width}).taps,
                    testing::Pointwise(testing::DoubleNear(1e-14),
                                       itk_operator_taps(variance, {error, width})))
            << "variance " << variance << ", error " << error << ", width " << width;
      }
    }
  }
}

TEST_P(AgreesWithItk, GaussianAtAnyWidth) {
  const Quiet quiet;
  for (const double variance : {0.0, 0.1, 1.0, 16.0, 400.0}) {
    SCOPED_TRACE(variance);
    check<Blur3f>(GaussianSettings{{variance, variance, variance}});
  }
}

TEST_P(AgreesWithItk, GaussianWithEachSetting) {
  const Quiet quiet;
  check<Blur3f>(GaussianSettings{{4, 0, 1}, {0.1, 0.01, 1e-5}});
  GaussianSettings settings;
  settings.use_spacing = false;
  check<Blur3f>(settings);
  settings.maximum_kernel_width = 3;
  check<Blur3f>(settings);
}

TEST_P(AgreesWithItk, GaussianWithEachPairOfBoundaryConditionsOnAnyAxes) {
  GaussianSettings settings;
  for (settings.dimensionality = 0; settings.dimensionality <= 4; ++settings.dimensionality) {
    for (const Boundary first : kItkBoundaries) {
      for (const Boundary later : kItkBoundaries) {
        SCOPED_TRACE(testing::Message() << settings.dimensionality << " axes, " << to_string(first)
                                        << " then " << to_string(later));
        settings.first_pass = first;
        settings.later_passes = later;
        check<Blur3f>(settings);
      }
    }
  }
}

TEST_P(AgreesWithItk, GaussianOfOtherImageTypes) {
  GaussianSettings settings;
  check<DiscreteGaussianImageFilter<Image3d>>(settings);
  check<DiscreteGaussianImageFilter<Image3s>>(settings);
  check<DiscreteGaussianImageFilter<Image3s, Image3f>>(settings);
  settings.dimensionality = 2;
  settings.first_pass = Boundary::Wrap;
  check<DiscreteGaussianImageFilter<Image2f>>(settings);
}

TEST_P(AgreesWithItk, GaussianAndConvolutionOfThinVolumes) {
  for (const Index3 size : {Index3{1, 1, 1}, Index3{37, 1, 2}, Index3{2, 3, 41}}) {
    SCOPED_TRACE(to_string(size));
    check<Blur3f>(GaussianSettings{}, size);
    check<Convolve3f>(ConvolutionSettings{}, size);
  }
}

TEST_P(AgreesWithItk, ConvolutionWithOddAndEvenKernels) {
  for (const Index3 size : {Index3{1, 1, 1}, Index3{3, 3, 3}, Index3{2, 2, 2}, Index3{4, 1, 7},
                            Index3{5, 6, 2}, Index3{9, 9, 9}}) {
    for (const Boundary boundary : kItkBoundaries) {
      SCOPED_TRACE(testing::Message() << to_string(size) << ", " << to_string(boundary));
      check<Convolve3f>(
          ConvolutionSettings{random_convolve(size).kernel, {}, false, false, boundary});
    }
  }
}

TEST_P(AgreesWithItk, ConvolutionNormalizedAndValidWithAKernelThatStartsAnywhere) {
  ConvolutionSettings settings;
  settings.kernel_start = {-2, 7, 1};
  for (const bool normalize : {false, true}) {
    for (const bool valid_region : {false, true}) {
      settings.normalize = normalize;
      settings.valid_region = valid_region;
      check<Convolve3f>(settings);
    }
  }
}

TEST_P(AgreesWithItk, ConvolutionOfIntegersIn2dWithAnIntegerKernel) {
  using Filter = ConvolutionImageFilter<itk::Image<std::int16_t, 2>, itk::Image<std::uint8_t, 2>>;
  ConvolutionSettings settings{{{3, 2, 1}, {1, 0, 4, 2, 9, 3}}};
  check<Filter>(settings);
  settings.normalize = true;
  check<Filter>(settings);
}

TEST_P(AgreesWithItk, SeparableWithEachBoundaryCondition) {
  for (const Boundary boundary : kItkBoundaries) {
    SCOPED_TRACE(to_string(boundary));
    check_separable<float>(random_separable({5, 4, 2}).taps, boundary);
    check_separable<float, 2>({random_taps(6), random_taps(3), {1}}, boundary);
  }
}

TEST_P(AgreesWithItk, SeparableOfEveryPixelType) {
  const std::array<Taps, 3> taps = {Taps{1, 2, 4}, Taps{3, 1}, Taps{1, 5, 2, 3}};
  check_separable<std::uint8_t>(taps);
  check_separable<std::int8_t>(taps);
  check_separable<std::uint16_t>(taps);
  check_separable<std::int16_t>(taps);
  check_separable<std::uint32_t>(taps);
  check_separable<std::int32_t>(taps);
  check_separable<std::uint64_t>(taps);
  check_separable<long long>(taps);
  check_separable<double>(taps);
}

TEST_P(AgreesWithItk, FftConvolutionWithEachSetting) {
  for (const Index3 size : {Index3{4, 1, 7}, Index3{9, 10, 11}}) {
    for (const Boundary boundary : kItkBoundaries) {
      for (const bool normalized_and_valid : {false, true}) {
        SCOPED_TRACE(testing::Message() << to_string(size) << ", " << to_string(boundary));
        const ConvolutionSettings settings{
            random_convolve(size).kernel, {}, normalized_and_valid, normalized_and_valid, boundary};
        const auto input = random_image<Image3f>();
        const auto ours = make_filter<Fft3f>(input, settings);
        const auto itks = make_filter<Fft3f::Superclass>(random_image<Image3f>(), settings);
        itks->Update();
        expect_output(*ours, settings, copy_as<Image3d>(itks->GetOutput()));
      }
    }
  }
}

TEST_P(AgreesWithItk, ConvolutionByTheAlgorithmThatTheEnginePicks) {
  check<Convolve3f>(ConvolutionSettings{random_convolve({21, 20, 19}).kernel}, {12, 11, 10});

  const auto filter =
      make_filter<Convolve3f>(random_image<Image3f>(),
                              ConvolutionSettings{outer_product(random_separable({5, 4, 3}).taps)});
  filter->SetDevice(device());
  filter->Update();
  EXPECT_THAT(filter->GetExecution().engine.value_or(RunReport{}).operations,
              testing::ElementsAre(testing::StartsWith("separable")));
}

TEST_P(AgreesWithItk, RecursiveGaussianAtAnyWidthAlsoInPlace) {
  for (const Spacing& sigma : {Spacing{1, 1, 1}, Spacing{0.5, 4, 9}, Spacing{40, 2, 30}}) {
    SCOPED_TRACE(sigma[0]);
    const auto blur = [&](auto filter) {
      filter->SetInput(random_image<Image3f>({70, 19, 17}));
      filter->SetSigmaArray(Recursive3f::SigmaArrayType(sigma.data()));
      filter->SetInPlace(sigma[0] == 1);
      return filter;
    };
    const auto itks = blur(Recursive3f::Superclass::New());
    itks->Update();
    const auto ours = blur(Recursive3f::New());
    ours->SetDevice(device());
    ours->Update();
    EXPECT_TRUE(ran_on(ours->GetExecution(), device()));

    EXPECT_TRUE(is_near(pixels(ours->GetOutput()), pixels(itks->GetOutput()),
                        tolerance(Pipeline{}, pixels(ours->GetInput()), VoxelType::Float32)));
  }
}

TEST_P(AgreesWithItk, RecursiveGaussianAlsoTakesThinVolumesAndASigmaOfZero) {
  const auto blur = Recursive3f::New();
  blur->SetDevice(device());
  for (const Index3 size : {Index3{16, 16, 3}, Index3{16, 16, 1}, Index3{1, 1, 1}}) {
    const auto ones = image_of<Image3f>({{}, size}, Taps(size.product(), 1));
    blur->SetInput(ones);
    blur->UpdateLargestPossibleRegion();
    EXPECT_TRUE(is_near(pixels(blur->GetOutput()), pixels(ones), 2e-6));
  }
  blur->SetInput(random_image<Image3f>());
  blur->SetSigma(0);
  blur->UpdateLargestPossibleRegion();
  EXPECT_TRUE(is_near(pixels(blur->GetOutput()), pixels(blur->GetInput()), 0));
  blur->SetSigma(-1);
  EXPECT_THROW(blur->Update(), itk::ExceptionObject);
}

VOLFILT_ON_EACH_DEVICE(AgreesWithItk);

/// Runs on the files in `VOLFILT_TEST_VOLUMES`, which colons separate.
class RealVolumes : public AgreesWithItk {
 protected:
  void SetUp() override {
    AgreesWithItk::SetUp();
    const char* named = std::getenv("VOLFILT_TEST_VOLUMES");
    if (named == nullptr && !std::filesystem::exists(kDefault)) {
      GTEST_SKIP() << "install mricron-data, or name files in VOLFILT_TEST_VOLUMES";
    }
    std::istringstream list(named != nullptr ? named : kDefault);
    for (std::string path; std::getline(list, path, ':');) {
      if (!path.empty()) paths_.push_back(path);
    }
    if (paths_.empty()) GTEST_SKIP() << "VOLFILT_TEST_VOLUMES names no file";
  }

  /// Checks `Filter` with `settings`, and the command line with `step`, which means the same.
  template <class Filter, class Settings>
  void check_each(const Settings& settings, const std::string& step) const {
    for (const std::string& path : paths_) {
      SCOPED_TRACE(path);
      const Image3d::Pointer input = itk_read(path);
      const Image3d::Pointer expected = itk_result(input, settings);
      expect_output(*make_filter<Filter>(copy_as<Image3f>(input), settings), settings, expected);
      if (kHasCommandLine) {
        expect_from_command_line(path, step, expected,
                                 tolerance(settings, pixels(input), VoxelType::Float32));
      }
    }
  }

  const TemporaryFolder folder;

 private:
  void expect_from_command_line(const std::filesystem::path& path, const std::string& step,
                                const Image3d* expected, double bound) const {
    const std::string format = path.extension() == ".mha" ? ".mha" : ".nii";
    const std::string input = "in" + format + (path.extension() == ".gz" ? ".gz" : "");
    std::filesystem::copy_file(path, folder.path(input),
                               std::filesystem::copy_options::overwrite_existing);
    const std::string options = " --type float32 --verbose --device " + to_string(device()) + " ";
    const Outcome outcome = Program(folder, input + " -o out" + format + options + step).wait();
    ASSERT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, testing::HasSubstr("device: " + to_string(device())));

    const Image3d::Pointer output = itk_read(folder.path("out" + format));
    EXPECT_TRUE(pixels(output).box == pixels(expected).box);
    EXPECT_EQ(output->GetSpacing(), expected->GetSpacing());
    EXPECT_EQ(output->GetOrigin(), expected->GetOrigin());
    EXPECT_EQ(output->GetDirection(), expected->GetDirection());
    EXPECT_TRUE(is_near(pixels(output), pixels(expected), bound));
  }

  static constexpr bool kHasCommandLine = VOLFILT_HAS_CLI != 0;
  static constexpr const char* kDefault = "/usr/share/mricron/templates/ch2.nii.gz";
  std::vector<std::string> paths_;
};

TEST_P(RealVolumes, AreBlurredAsByItk) {
  check_each<Blur3f>(GaussianSettings{{9, 9, 9}}, "gaussian --method itk --sigma 3");
}

TEST_P(RealVolumes, AreConvolvedAsByItk) {
  const ConvolutionSettings settings{random_convolve({3, 4, 3}).kernel};
  itk_write(settings.kernel, folder.path("kernel.mha"));
  check_each<Convolve3f>(settings, "convolve --kernel kernel.mha");
}

VOLFILT_ON_EACH_DEVICE(RealVolumes);

}  // namespace
}  // namespace volfilt::test
