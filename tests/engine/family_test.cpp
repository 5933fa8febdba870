// The filters that are not plain convolutions, on every back end.

#include <gmock/gmock.h>

#include <cmath>

#include "support/filter_test.h"

namespace volfilt::test {
namespace {

using recipes::mm;
using ::testing::Each;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using Kind = Morphology::Kind;
using Shape = Morphology::Shape;

constexpr Spacing kSpacing = {0.7, 1, 2.5};
constexpr std::array<Index3, 4> kSizes = {{{37, 11, 7}, {1, 1, 1}, {18, 9, 1}, {2, 3, 2}}};

class Family : public FilterTest {
 protected:
  template <class T>
  static void expect_exact(const Operation& operation, const Volume<T>& input) {
    EXPECT_TRUE(is_near(filtered<T>({operation}, input).view(),
                        reference({operation}, input.view()).view(), 0))
        << describe(operation);
  }

  /// On thin volumes, with a start index, and with the same bits in a region.
  static void expect_right_everywhere(const Operation& operation) {
    for (const Index3 size : kSizes) expect_right({operation}, size);
    Volume<float> input = random_volume<float>(kSizes[0]);
    input.box.begin = {-3, 5, 2};
    Volume<float> part(Box{{6, 8, 3}, {21, 5, 4}});
    run_here({operation}, input.view(), part.view());
    EXPECT_TRUE(is_near(part.view(), filtered<float>({operation}, input).view(), 0))
        << describe(operation);
  }
};

/// Noise with some NaN, some infinities and a block of nothing but NaN.
Volume<float> with_non_finite(Index3 size) {
  Volume<float> volume = random_volume<float>(size);
  for (std::size_t i = 0; i < volume.voxels.size(); i += 5) {
    volume.voxels[i] = std::array{NAN, -NAN, INFINITY, -INFINITY}[i % 4];
  }
  for_each_position({{}, {5, 5, 5}}, [&](Index3 at) { volume[at] = NAN; });
  return volume;
}

TEST_P(Family, MedianIsExactAtAnyRadius) {
  for (const Index3 radius : {Index3{}, Index3{1, 1, 1}, Index3{1, 1, 0}, Index3{2, 2, 0},
                              Index3{2, 2, 1}, Index3{2, 2, 2}, Index3{0, 3, 1}}) {
    for (const Index3 size : kSizes)
      expect_exact(Median{radius}, random_volume<std::int16_t>(size));
    expect_exact(Median{radius}, with_non_finite({19, 7, 6}));
    expect_exact(Median{radius}, random_volume<double>({9, 7, 6}));
  }
  expect_exact(Median{{5, 5, 5}}, random_volume<std::int16_t>({16, 12, 12}));
  expect_exact(Median{{10, 10, 10}}, random_volume<std::int16_t>({12, 8, 8}));
  expect_exact(Median{}, random_volume<float>({131, 35, 3}));
  expect_right_everywhere(Median{});
}

TEST_P(Family, MorphologyIsExactAtAnyRadius) {
  for (const Kind kind : {Kind::Dilate, Kind::Erode, Kind::Close}) {
    for (const Shape shape : {Shape::Box, Shape::Ball}) {
      for (const Index3 radius :
           {Index3{}, Index3{1, 1, 1}, Index3{2, 2, 2}, Index3{5, 0, 3}, Index3{7, 6, 1}}) {
        for (const Index3 size : kSizes)
          expect_exact(Morphology{kind, radius, shape}, random_volume<std::int16_t>(size));
        expect_exact(Morphology{kind, radius, shape}, with_non_finite({19, 7, 6}));
      }
      expect_right_everywhere(Morphology{kind, {2, 1, 2}, shape});
    }
  }
}

TEST_P(Family, SelectingFiltersKeepEveryBitOfWideIntegers) {
  const auto expect_kept = [](auto low) {
    using T = decltype(low);
    Volume<T> input(Index3{4, 1, 1});
    input.voxels = {T(low + 1), T(low + 3), low, T(low + 2)};
    EXPECT_THAT(filtered<T>({Median{}}, input).voxels,
                ElementsAre(low + 1, low + 1, low + 2, low + 2));
    EXPECT_THAT(filtered<T>({Morphology{Kind::Dilate}}, input).voxels,
                ElementsAre(low + 3, low + 3, low + 3, low + 2));
    EXPECT_THAT(filtered<T>({Morphology{Kind::Erode}}, input).voxels,
                ElementsAre(low + 1, low, low, low));
  };
  expect_kept(std::numeric_limits<std::int32_t>::max() - 3);
  expect_kept(std::numeric_limits<std::int64_t>::lowest());
  expect_kept(std::numeric_limits<std::uint64_t>::max() - 3);
}

TEST_P(Family, OpeningRemovesASpeckAndClosingFillsAHole) {
  Volume<std::uint8_t> input(Index3{7, 7, 7}, 100);
  const auto result = [&](recipes::Morphology::Kind kind) {
    return filtered<std::uint8_t>(recipes::Morphology{kind}.make({input.box.size}).pipeline, input)
        .voxels;
  };
  input[{3, 3, 3}] = 200;
  EXPECT_THAT(result(recipes::Morphology::Kind::Open), Each(100));
  input[{3, 3, 3}] = 0;
  EXPECT_THAT(result(recipes::Morphology::Kind::Close), Each(100));
}

TEST_P(Family, DerivativesAreRight) {
  for (const Boundary boundary : kBoundaries)
    expect_right_everywhere(GradientMagnitude{{1, 0.4, 2}, boundary});
  expect_right({GradientMagnitude{}}, {131, 35, 3});
  for (int axis = 0; axis < 3; ++axis) {
    for (const double sigma : {0.07, 0.1, 0.2, 0.3, 0.4, 1.0, 6.0}) {
      expect_right({RecursiveGaussian{axis, sigma, 1, 2}}, {37, 35, 5});
      expect_right({RecursiveGaussian{axis, sigma, 2, 2}}, {37, 35, 5});
    }
  }
  expect_right_everywhere(
      GaussianDerivative{GaussianDerivative::Measure::GradientMagnitude, 1.5, kSpacing, 2});
  expect_right_everywhere(
      GaussianDerivative{GaussianDerivative::Measure::Laplacian, 1.5, kSpacing});
}

TEST_P(Family, DerivativesAreExactOnARampAndAParabola) {
  const recipes::Grid grid{{25, 21, 13}, kSpacing};
  Volume<double> ramp(grid.size);
  Volume<double> parabola(grid.size);
  for_each_position(ramp.box, [&](Index3 at) {
    const PerAxis place = {double(at.x) * kSpacing[0], double(at.y) * kSpacing[1],
                           double(at.z) * kSpacing[2]};
    ramp[at] = 2 * place[0] - 3 * place[1] + 6 * place[2];
    parabola[at] = place[0] * place[0] + 2 * place[1] * place[1] - place[2] * place[2];
  });
  for (const double sigma : {0, 1}) {
    recipes::Derivative derivative{{}, {mm(sigma), mm(sigma), mm(sigma)}};
    EXPECT_NEAR((filtered<double>(derivative.make(grid).pipeline, ramp)[{12, 10, 6}]), 7, 1e-10);
    derivative.measure = recipes::Derivative::Measure::Laplacian;
    EXPECT_NEAR((filtered<double>(derivative.make(grid).pipeline, parabola)[{12, 10, 6}]), 4,
                1e-10);
  }
}

TEST_P(Family, UnsharpAndBilateralAreRight) {
  expect_right_everywhere(Unsharp{{1, 2, 0.5}, 0.7, 100});
  expect_right_everywhere(Unsharp{{1, 0, 0}, -1});
  expect_right_everywhere(Bilateral{{1, 2, 0.5}, {2, 3, 1}, 300});
  expect_right<std::int16_t, float>({Bilateral{{1, 1, 0}, {2, 2, 0}, 30, 50}},
                                    random_volume<std::int16_t>(kSizes[0]));
  expect_right({Bilateral{{1, 1, 1}, {1, 1, 1}, 300}}, with_non_finite({19, 7, 6}));
}

TEST_P(Family, VesselnessIsRightForEachKindOfObject) {
  const auto input = random_volume<float>({17, 12, 9});
  for (int dimension = 0; dimension < 3; ++dimension) {
    expect_right({Vesselness{{1, 2}, kSpacing, {0.5, 0.7, 80, dimension, dimension != 1, true}}},
                 input);
  }
  const Volume<float> flat(Index3{9, 1, 5}, 0);
  EXPECT_THAT(filtered<float>({Vesselness{}}, flat).voxels, Each(0));
}

// It has more slices than a back end makes derivatives of at once.
TEST_P(Family, VesselnessFindsABrightTubeAlongItsWholeLength) {
  Volume<float> tube(Index3{96, 96, 240});
  for_each_position(tube.box, [&](Index3 at) {
    tube[at] =
        static_cast<float>(100 * std::exp(-std::pow(std::hypot(at.x - 48, at.y - 48) / 2, 2) / 2));
  });
  Vesselness op{{2}};
  const Volume<float> score = filtered<float>({op}, tube);
  // Both eigenvalues are a quarter of the peak, and their ratio is 1.
  for (std::int64_t z = 0; z < 240; ++z)
    ASSERT_NEAR((score[{48, 48, z}]), 25 * (1 - std::exp(-2)), 0.3);
  op.objectness.bright = false;
  EXPECT_EQ((filtered<float>({op}, tube)[{48, 48, 9}]), 0);
}

TEST_P(Family, DiffusionIsRight) {
  expect_right_everywhere(Diffusion{3, 0.04, 1.5, {1.4, 1, 0.4}});
  expect_right_everywhere(Diffusion{0});
  expect_right({Diffusion{2, 0.1, 1, {1, 1, 1}, 500}}, {131, 35, 3});
  expect_right({Diffusion{}}, {131, 35, 3});
  const Volume<float> flat(Index3{5, 4, 3}, 7);
  EXPECT_THAT(filtered<float>({Diffusion{2}}, flat).voxels, Each(7));
}

TEST_P(Family, DeconvolutionIsRightByEachAlgorithm) {
  auto input = random_volume<float>({19, 9, 7});
  for (float& voxel : input.voxels) voxel = std::abs(voxel) + 500;
  Kernel uneven{{4, 3, 2}, random_taps(24)};
  for (double& weight : uneven.weights) weight = std::abs(weight);
  for (const Kernel& kernel : {uneven, Kernel{{2, 2, 1}, {1, 2, 3, 6}}}) {
    for (const auto method : {Convolve::Method::Auto, Convolve::Method::Fft}) {
      Pipeline pipeline =
          recipes::Deconvolution{kernel, 3, true, Boundary::Mirror}.make({input.box.size}).pipeline;
      auto& op = std::get<Deconvolve>(pipeline[0]);
      EXPECT_EQ(op.pad_before.x + op.pad_after.x, kernel.size.x == 4 ? 5 : 2);
      std::get<Convolve>(op.blur).method = method;
      expect_right(pipeline, input);
    }
  }
}

TEST_P(Family, WarpIsRightWithAnyField) {
  auto narrow = random_volume<float>({37, 11, 21}, 2);
  for (float& component : narrow.voxels) component /= 400;
  const Volume<double> wide = as_float64(narrow.view().cropped({{}, {18, 5, 4}}));
  for (const auto interpolation : {Warp::Interpolation::Linear, Warp::Interpolation::Nearest}) {
    Warp warp{{{narrow.view()}}};
    warp.interpolation = interpolation;
    warp.outside = -7;
    expect_right_everywhere(warp);

    warp.to_field = {{{{0.15, 0.01, 0}, {0, 0.4, 0}, {0.02, 0, 0.5}}}, {-0.3, 0.2, 0}};
    warp.to_offset.rows = {{{0, 1.5, 0}, {-1, 0, 0}, {0, 0, 0.3}}};
    warp.to_input.shift = {0.25, 0, 0};
    for (const int components : {2, 3}) {
      warp.field = {{wide.view()}, VectorField::Layout::Interleaved, components};
      expect_right_everywhere(warp);
    }
  }
}

// Long rows are sampled with vectors, and short ones are not.
TEST_P(Family, WarpGivesTheSameBitsInLongAndShortRows) {
  auto vectors = random_volume<float>({150, 7, 18}, 2);
  for (float& component : vectors.voxels) component = std::trunc(component / 100) * 0.25F;
  vectors.voxels[3] = NAN;
  Warp warp{{{vectors.view()}}};
  warp.outside = -7;
  const Volume<float> input = with_non_finite({150, 7, 6});
  const Volume<float> whole = filtered<float>({warp}, input);
  for (const std::int64_t x : {0, 50, 100}) {
    Volume<float> part(Box{{x, 0, 0}, {50, 7, 6}});
    run_here({warp}, input.view(), part.view());
    EXPECT_TRUE(is_near(part.view(), whole.view(), 0));
  }
  vectors.voxels[3] = 0.1F;
  expect_right({warp}, random_volume<float>(input.box.size));
}

TEST_P(Family, IterationsReportProgressAndCanBeCancelled) {
  const auto input = random_volume<float>({9, 8, 7});
  Volume<float> output(input.box);
  double last = 0;
  RunOptions options;
  options.progress = [&](double done) { return (last = done) < 0.5; };
  EXPECT_THROW(run_here({Diffusion{10}}, input.view(), output.view(), options), Cancelled);
  EXPECT_DOUBLE_EQ(last, 0.5);
}

VOLFILT_ON_EACH_DEVICE(Family);

TEST(FamilyRecipes, WarnOfARadiusThatRoundsFarOrIsVast) {
  const recipes::Grid grid{{9, 9, 9}, {1, 1, 3}};
  EXPECT_THAT((recipes::Median{{mm(1), mm(1), mm(1)}}.make(grid).warnings),
              ElementsAre(HasSubstr("along z the radius of 1 mm rounds to 0 mm")));
  EXPECT_THAT((recipes::Bilateral{{mm(30), mm(30), mm(30)}}.make(grid).warnings),
              ElementsAre(HasSubstr("151x151x51")));
  EXPECT_TRUE((recipes::Vesselness{{8}}.make({{9, 9, 1}, {1, 1, 1e-4}}).warnings.empty()));
}

TEST(FamilyRecipes, RefuseNonsense) {
  const auto expect_refused = [](const auto& recipe, const char* cause) {
    EXPECT_THAT(
        [&] {
          recipe.make({{9, 9, 9}, kSpacing});
        },
        ::testing::ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect_refused(recipes::Median{{mm(-1), mm(1), mm(1)}}, "radius");
  expect_refused(recipes::Mean{{mm(1e300), mm(1), mm(1)}}, "from 0 to 500");
  expect_refused(recipes::Morphology{{}, {recipes::voxels(1.5), mm(1), mm(1)}}, "whole number");
  expect_refused(recipes::Diffusion{1, 1, 0.2}, "unstable");
  expect_refused(recipes::Vesselness{{1, 0}}, "sigma");
  expect_refused(recipes::Unsharp{{}, 1, -1}, "threshold");
  expect_refused(recipes::Bilateral{{}, 0}, "range sigma");
  expect_refused(recipes::Deconvolution{{{1, 1, 1}, {1}}, -1}, "iterations");

  const Volume<float> samples(Index3{2, 2, 4}, 0);
  EXPECT_THAT([&] { Warp{{{samples.view()}}}.validate(); },
              ::testing::ThrowsMessage<InvalidArgument>(HasSubstr("3 components")));
}

}  // namespace
}  // namespace volfilt::test
