// The algorithms for wide kernels, and the choice among them, on every back end.

#include <gmock/gmock.h>

#include <cmath>

#include "engine/lower.h"
#include "support/filter_test.h"

namespace volfilt::test {
namespace {

using Method = Convolve::Method;
using ::testing::ElementsAre;
using ::testing::HasSubstr;

class WideFilters : public FilterTest {
 protected:
  /// What the back end would run on a 512-cube.
  static std::string chosen_for(const Operation& operation, VoxelType type = VoxelType::Float32) {
    return engine::lower({operation}, {{512, 512, 512}, type, type}, device().kind)
        .at(0)
        .describe();
  }
};

class Ffts : public FilterTest {
 protected:
  void SetUp() override {
    FilterTest::SetUp();
    if (!IsSkipped() && !has_fft()) GTEST_SKIP() << "this back end has no FFT library";
  }
};

Convolve outer_product(Index3 size, VoxelType stored_as) {
  const Separable factors = random_separable(size);
  Convolve product{{size, {}}, Boundary::Reflect};
  for_each_position({{}, size}, [&](Index3 at) {
    const double weight = factors.taps[0][at.x] * factors.taps[1][at.y] * factors.taps[2][at.z];
    product.kernel.weights.push_back(stored_as == VoxelType::Float32 ? float(weight) : weight);
  });
  return product;
}

TEST_P(WideFilters, RunAKernelOfRankOneAsSeparable) {
  const Convolve exact = outer_product({7, 4, 9}, VoxelType::Float64);
  EXPECT_THAT(chosen_for(exact, VoxelType::Float64), HasSubstr("separable, radius 3,2,4, reflect"));
  expect_right({exact}, {21, 13, 11});

  // Rounded weights have rank one for float32 arithmetic, but not for float64.
  Convolve rounded = outer_product({7, 4, 9}, VoxelType::Float32);
  EXPECT_THAT(chosen_for(rounded), HasSubstr("separable"));
  EXPECT_THAT(chosen_for(rounded, VoxelType::Float64), HasSubstr("convolve"));
  expect_right({rounded}, {21, 13, 11});

  rounded.kernel.weights[5] += 1e-5;
  EXPECT_THAT(chosen_for(rounded), HasSubstr("convolve"));
  expect_right({Convolve{{{3, 3, 3}, Taps(27, 0.0)}}}, {5, 4, 3});
}

TEST_P(WideFilters, ChooseBetweenDirectAndFftByCost) {
  EXPECT_THAT(chosen_for(random_convolve({5, 5, 5}, Boundary::Clamp, Method::Auto)),
              HasSubstr("directly"));
  EXPECT_THAT(chosen_for(random_convolve({31, 31, 31}, Boundary::Clamp, Method::Auto)),
              HasSubstr(has_fft() ? "by FFT" : "directly"));
  EXPECT_THAT(chosen_for(random_convolve({31, 31, 31})), HasSubstr("directly"));
}

TEST_P(WideFilters, FoldTapsThatPassTheWholeAxis) {
  const auto input = random_volume<float>({10, 9, 1});
  Volume<float> output(input.box);
  EXPECT_THAT(run_here(gaussian(5000, 5000, 5000), input.view(), output.view()).operations,
              ElementsAre("separable, radius 9,8,0, clamp"));
  for (const Boundary boundary : kBoundaries) {
    for (const std::int64_t taps : {17, 18, 19, 20, 21, 22, 100}) {
      expect_right({random_separable({taps, taps, taps}, boundary)}, {10, 9, 2});
    }
  }
}

TEST_P(WideFilters, AreRightAtASigmaOf100) {
  expect_right(gaussian(100, 0, 0), {900, 5, 3});
  expect_right(gaussian(0, 100, 0), {5, 900, 3});
  expect_right(gaussian(0, 0, 100), {5, 3, 900});
  expect_right(gaussian(100, 100, 100), {20, 19, 18});
}

TEST_P(WideFilters, RecursiveGaussianIsRightOnEachAxis) {
  for (int axis = 0; axis < 3; ++axis) {
    for (const double sigma : {0.3, 2.0, 16.0, 32.0, 100.0}) {
      for (const std::int64_t length : {1, 2, 31, 32, 33, 200}) {
        Index3 size{5, 3, 3};
        size[axis] = length;
        expect_right({RecursiveGaussian{axis, sigma}}, size);
        expect_right({RecursiveGaussian{axis, sigma}}, Volume<float>(size, -1000));
      }
    }
  }
}

TEST_P(WideFilters, RecursiveGaussianGivesTheSameBitsInAnyRegionAndChain) {
  const auto input = random_volume<std::int16_t>({70, 45, 37});
  const Pipeline pipeline = {RecursiveGaussian{0, 2}, RecursiveGaussian{1, 1},
                             RecursiveGaussian{2, 3}, random_separable({3, 3, 5}, Boundary::Wrap)};
  const Volume<float> whole = filtered<float>(pipeline, input);
  EXPECT_TRUE(matches_reference(pipeline, input.view(), whole.view()));
  for (const Box& region : {Box{{35, 7, 0}, {20, 30, 3}}, Box{{3, 40, 33}, {1, 2, 1}}}) {
    Volume<float> part(region);
    run_here(pipeline, input.view(), part.view());
    EXPECT_TRUE(is_near(part.view(), whole.view(), 0));
  }
}

TEST_P(Ffts, AreRightWithAnyKernelAndRule) {
  for (const Index3 kernel : {Index3{1, 1, 1}, Index3{4, 3, 2}, Index3{15, 6, 9}}) {
    for (const Boundary boundary : kBoundaries) {
      for (const Index3 size : {Index3{1, 1, 1}, Index3{23, 17, 1}, Index3{31, 13, 7}}) {
        expect_right({random_convolve(kernel, boundary, Method::Fft)}, size);
      }
    }
  }
}

TEST_P(Ffts, SpreadNanNoFurtherThanTheKernel) {
  auto input = random_volume<float>({33, 21, 19});
  input[{16, 10, 9}] = NAN;
  input[{0, 20, 1}] = NAN;
  for (const Boundary boundary : kBoundaries) {
    expect_right({random_convolve({6, 3, 4}, boundary, Method::Fft)}, input);
  }
}

TEST_P(Ffts, TreatAFillValueAsNan) {
  auto input = random_volume<float>({33, 21, 19});
  const Pipeline pipeline = {random_convolve({6, 3, 4}, Boundary::Clamp, Method::Fft)};
  input[{0, 0, 0}] = NAN;
  const Volume<float> expected = filtered<float>(pipeline, input);
  input[{0, 0, 0}] = std::numeric_limits<float>::lowest();
  EXPECT_TRUE(is_near(filtered<float>(pipeline, input).view(), expected.view(), 0));
}

TEST_P(Ffts, AgreeWithDirectSumsInRegionsSlabsAndSeveralBlocks) {
  const auto input = random_volume<float>({200, 190, 180});
  const Pipeline direct = {random_convolve({5, 4, 7}, Boundary::Wrap)};
  const Pipeline by_fft = {random_convolve({5, 4, 7}, Boundary::Wrap, Method::Fft)};
  const Volume<float> expected = filtered<float>(direct, input);
  RunOptions options;
  options.gpu_memory = 20 << 20;
  for (const Box& region : {input.box, Box{{3, 150, 100}, {77, 40, 80}}}) {
    Volume<float> output(region);
    EXPECT_THAT(run_here(by_fft, input.view(), output.view(), options).operations,
                ElementsAre(HasSubstr("by FFT")));
    EXPECT_TRUE(is_near(output.view(), expected.view(),
                        tolerance(direct, input.view(), VoxelType::Float32)));
  }
}

VOLFILT_ON_EACH_DEVICE(WideFilters);
VOLFILT_ON_EACH_DEVICE(Ffts);

}  // namespace
}  // namespace volfilt::test
