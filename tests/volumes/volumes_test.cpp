#include <gmock/gmock.h>

#include <cmath>
#include <numeric>

#include "support/volume.h"
#include "volfilt/device.h"
#include "volfilt/error.h"
#include "volfilt/gaussian_taps.h"
#include "volfilt/recipes.h"
#include "volfilt/resample_kernel.h"

namespace volfilt {
namespace {

using recipes::mm;
using recipes::voxels;
using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Pointwise;
using ::testing::ThrowsMessage;

auto is_refused_with(const char* cause) {
  return ThrowsMessage<InvalidArgument>(HasSubstr(cause));
}

double sum(const Taps& taps) {
  return std::accumulate(taps.begin(), taps.end(), 0.0);
}

double deviation(const Taps& taps) {
  const std::size_t centre = taps.size() / 2;
  double variance = 0;
  for (std::size_t n = 1; n <= centre; ++n) {
    variance += 2 * taps[centre + n] * static_cast<double>(n * n);
  }
  return std::sqrt(variance);
}

std::string extended(Boundary boundary) {
  std::string line;
  for (int i = -7; i < 10; ++i) line += "0abc"[source_index(i, 3, boundary) + 1];
  return line;
}

TEST(Boundary, ExtendsAsSciPyDoes) {
  EXPECT_EQ(extended(Boundary::Clamp), "aaaaaaaabcccccccc");
  EXPECT_EQ(extended(Boundary::Zero), "0000000abc0000000");
  EXPECT_EQ(extended(Boundary::Wrap), "cabcabcabcabcabca");
  EXPECT_EQ(extended(Boundary::Reflect), "aabccbaabccbaabcc");
  EXPECT_EQ(extended(Boundary::Mirror), "bcbabcbabcbabcbab");
}

TEST(Names, RoundTrip) {
  for (const Boundary boundary : test::kBoundaries) {
    EXPECT_EQ(parse_boundary(to_string(boundary)), boundary);
  }
  EXPECT_EQ(parse_voxel_type("uint16"), voxel_type_of<std::uint16_t>());
  EXPECT_EQ(to_string(voxel_type_of<long long>()), "int64");
  EXPECT_EQ(to_string(parse_device("cuda")), "cuda:0");
  EXPECT_EQ(parse_device("cuda:12"), Device::cuda(12));
}

TEST(Names, UnknownOnesListTheChoices) {
  EXPECT_THAT([] { parse_boundary("nearest"); }, is_refused_with("reflect or mirror"));
  EXPECT_THAT([] { parse_voxel_type("short"); }, is_refused_with("int16"));
  for (const char* name : {"", "gpu", "cuda:", "cuda:-1", "cuda:1x", "cuda:99999999999"}) {
    EXPECT_THAT([&] { parse_device(name); }, is_refused_with("cuda:N")) << name;
  }
}

TEST(InputRegion, GrowsByEachHaloAndStopsAtTheFaces) {
  const Pipeline pipeline = {test::random_separable({3, 5, 1}), test::random_convolve({4, 3, 3})};
  EXPECT_EQ(input_region(pipeline, {{10, 1, 18}, {2, 2, 2}}, {{}, {20, 20, 20}}),
            (Box{{7, 0, 17}, {8, 6, 3}}));
}

TEST(InputRegion, TakesTheWholeAxisWhereAWrapPassesAFace) {
  const Pipeline pipeline = {test::random_separable({3, 5, 1}, Boundary::Wrap)};
  EXPECT_EQ(input_region(pipeline, {{10, 1, 0}, {2, 2, 2}}, {{}, {20, 20, 20}}),
            (Box{{9, 0, 0}, {4, 20, 2}}));
}

TEST(GaussianTaps, DiscreteOnesAreTheScaledBesselFunctions) {
  for (const double sigma : {0.3, 1.0, 4.5, 20.0}) {
    const Taps taps = discrete_gaussian_taps(sigma);
    const double t = sigma * sigma;
    const std::size_t radius = taps.size() / 2;
    Taps exact;
    for (std::size_t i = 0; i < taps.size(); ++i) {
      const double order = std::abs(static_cast<double>(i) - static_cast<double>(radius));
      exact.push_back(std::exp(-t) * std::cyl_bessel_i(order, t));
    }
    const double kept = sum(exact);
    EXPECT_LE(1 - kept, 1e-4);
    EXPECT_GT(1 - kept + 2 * exact[0], 1e-4) << "the kernel is longer than it need be";
    for (double& tap : exact) tap /= kept;
    EXPECT_THAT(taps, Pointwise(DoubleNear(1e-12), exact)) << sigma;
  }
}

TEST(GaussianTaps, DiscreteOnesDeliverTheSigmaAskedFor) {
  for (const double sigma : {0.2, 0.5, 2.0, 20.0, 27.0, 32.0, 300.0, 20000.0}) {
    const Taps taps = discrete_gaussian_taps(sigma);
    EXPECT_NEAR(sum(taps), 1, 1e-12);
    EXPECT_NEAR(deviation(taps), sigma, 0.005 * sigma);
  }
}

TEST(GaussianTaps, SampledOnesAreSciPys) {
  EXPECT_THAT(sampled_gaussian_taps(0.5),
              Pointwise(DoubleNear(1e-9), {2.63865083e-04, 1.06450772e-01, 7.86570726e-01,
                                           1.06450772e-01, 2.63865083e-04}));
  EXPECT_EQ(sampled_gaussian_taps(2.2).size(), 19U);
}

TEST(GaussianTaps, ItkOnesStayFiniteWhereItksOverflow) {
  const ItkGaussianTaps capped = itk_gaussian_taps(32 * 32);
  EXPECT_TRUE(capped.cut_short);
  EXPECT_EQ(capped.taps.size(), 65U);
  EXPECT_NEAR(sum(capped.taps), 1, 1e-12);

  const ItkGaussianTaps whole = itk_gaussian_taps(32 * 32, {1e-4, 1000});
  EXPECT_FALSE(whole.cut_short);
  EXPECT_NEAR(deviation(whole.taps), 32, 0.16);
}

TEST(GaussianRecipe, TurnsMillimetresIntoVoxels) {
  const recipes::Length sigma = mm(6 / recipes::kFwhmPerSigma);
  const Pipeline pipeline = recipes::Gaussian{{sigma, sigma, voxels(3)}}.make({0.5, 2, 9}).pipeline;
  const auto& blur = std::get<Separable>(pipeline.at(0));
  EXPECT_NEAR(deviation(blur.taps[0]), 5.096, 0.01);
  EXPECT_NEAR(deviation(blur.taps[1]), 1.274, 0.003);
  EXPECT_NEAR(deviation(blur.taps[2]), 3, 0.006);
}

TEST(GaussianRecipe, LeavesAnAxisOfSigmaZeroAlone) {
  using Method = recipes::Gaussian::Method;
  for (const Method method : {Method::Discrete, Method::Sampled, Method::Itk}) {
    EXPECT_TRUE((recipes::Gaussian{{}, method}.make({1, 1, 1}).pipeline.empty()));
    const recipes::Step step = recipes::Gaussian{{mm(2), mm(2), mm(0)}, method}.make({1, 1, 1});
    EXPECT_THAT(std::get<Separable>(step.pipeline.at(0)).taps[2], ElementsAre(1.0));
  }
}

TEST(GaussianRecipe, WarnsWhereItksCapBites) {
  const recipes::Gaussian blur{{mm(1), mm(20), mm(1)}, recipes::Gaussian::Method::Itk};
  EXPECT_THAT(blur.make({1, 1, 1}).warnings, ElementsAre(HasSubstr("short along y")));
}

TEST(GaussianRecipe, RefusesNonsense) {
  const auto making = [](double sigma, double spacing) {
    return [=] { recipes::Gaussian{{mm(sigma), mm(1), mm(1)}}.make({spacing, 1, 1}); };
  };
  EXPECT_THAT(making(-1, 1), is_refused_with("not -1"));
  EXPECT_THAT(making(NAN, 1), is_refused_with("sigma"));
  EXPECT_THAT(making(INFINITY, 1), is_refused_with("sigma"));
  EXPECT_THAT(making(1, 0), is_refused_with("spacing"));
  EXPECT_THAT(making(1e9, 1), is_refused_with("limit"));
}

TEST(ConvolutionRecipes, Normalize) {
  const recipes::Step separable = recipes::SeparableConvolution{{Taps{1, 2, 1}}, true}.make();
  EXPECT_THAT(std::get<Separable>(separable.pipeline.at(0)).taps,
              ElementsAre(Taps{0.25, 0.5, 0.25}, Taps{1}, Taps{1}));
  const recipes::Step dense = recipes::Convolution{{{1, 2, 1}, {-1, -3}}, true}.make();
  EXPECT_THAT(std::get<Convolve>(dense.pipeline.at(0)).kernel.weights, ElementsAre(0.25, 0.75));
}

TEST(ConvolutionRecipes, RefuseImpossibleKernels) {
  const auto making = [](const Kernel& kernel) {
    return [=] { recipes::Convolution{kernel, true}.make(); };
  };
  EXPECT_THAT(making({{3, 1, 1}, {0.1, 0.2, -0.3}}), is_refused_with("sums to 0"));
  EXPECT_THAT(making({{1, 0, 1}, {}}), is_refused_with("empty along y"));
  EXPECT_THAT(making({{2, 1, 1}, {1}}), is_refused_with("needs 2 weights"));
  EXPECT_THAT(making({{1, 1, 1}, {NAN}}), is_refused_with("NaN"));
}

TEST(ResampleKernel, KeepsTheSumAndTheCentre) {
  const auto along_z = [](const Taps& weights, double from, double to) {
    const Kernel kernel{{1, 1, static_cast<std::int64_t>(weights.size())}, weights};
    return resample_kernel(kernel, {5, 5, from}, {1, 1, to});
  };
  EXPECT_THAT(along_z({2, 4, 8, 4, 2}, 1, 2).kernel.weights, ElementsAre(4, 12, 4));
  EXPECT_THAT(along_z({3, 6}, 3, 1).kernel.weights, ElementsAre(1, 1, 1, 2, 2, 2, 0, 0, 0));
  EXPECT_THAT(along_z({3, 6}, 1.0001, 1).kernel.weights, ElementsAre(3, 6));
  EXPECT_THAT(along_z({1, 2, 1}, 1e-9, 1).kernel.weights, ElementsAre(4));
  EXPECT_EQ(along_z({1, 2, 1}, 0.3F, 0.1).kernel.size, (Index3{1, 1, 9}));
  EXPECT_THAT(along_z({2, -4, 2}, 1, 2).kernel.weights, ElementsAre(1, -2, 1));
  EXPECT_THAT(along_z({2, -4, 2}, 1, 2).warnings, ElementsAre(HasSubstr("cancels 50%")));
  EXPECT_THROW(along_z({1, 0, -1}, 1, 3), InvalidArgument);
  EXPECT_THROW(along_z({1, 2, 1}, 1e300, 1), InvalidArgument);
  EXPECT_THROW(along_z({1, 2, 1}, NAN, 1), InvalidArgument);

  // An outer product resamples as its factors do.
  const auto outer = [](const std::array<Taps, 3>& factors) {
    Kernel kernel;
    for (int axis = 0; axis < 3; ++axis) kernel.size[axis] = std::int64_t(factors[axis].size());
    test::for_each_position({{}, kernel.size}, [&](Index3 at) {
      kernel.weights.push_back(factors[0][at.x] * factors[1][at.y] * factors[2][at.z]);
    });
    return kernel;
  };
  const Spacing to = {0.7, 1.9, 0.45};
  const std::array<Taps, 3> factors = {test::random_taps(4), test::random_taps(7),
                                       test::random_taps(3)};
  std::array<Taps, 3> resampled;
  for (int axis = 0; axis < 3; ++axis) {
    resampled[axis] = along_z(factors[axis], 1, to[axis]).kernel.weights;
    EXPECT_NEAR(std::reduce(resampled[axis].begin(), resampled[axis].end()),
                std::reduce(factors[axis].begin(), factors[axis].end()), 1e-14);
  }
  EXPECT_THAT(resample_kernel(outer(factors), {1, 1, 1}, to).kernel.weights,
              Pointwise(DoubleNear(1e-14), outer(resampled).weights));
}

}  // namespace
}  // namespace volfilt
