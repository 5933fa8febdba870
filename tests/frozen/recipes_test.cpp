// The recipes: their members, and the results of the steps that they make.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include "volfilt/recipes.h"

#include <cstdint>
#include <string>
#include <type_traits>
#include <vector>

#include "frozen/declarations.h"
#include "frozen/library.h"

namespace volfilt::frozen {
namespace {

using recipes::Grid;
using recipes::Length;
using recipes::mm;
using recipes::Step;
using recipes::voxels;
using std::int64_t;
using Lengths = std::array<Length, 3>;

static_assert(std::is_same_v<recipes::Radius, Lengths>);
static_assert(std::is_same_v<decltype(recipes::kFwhmPerSigma), const double>);
static_assert(recipes::kFwhmPerSigma == 2.3548200450309493);

constexpr Grid kGrid{kSize, kSampleSpacing};
constexpr Lengths kUnit = {voxels(1), voxels(1), voxels(1)};
constexpr Lengths kMixed = {mm(2), voxels(1), mm(0)};
constexpr Lengths kInVoxels = {voxels(2), voxels(1), voxels(0)};

::testing::AssertionResult gives(const Step& step, double fingerprint) {
  return has_fingerprint(sample_after(step.pipeline), fingerprint);
}

template <class Recipe>
Step made_on_grid(const Recipe& recipe) {
  return method<Step(const Grid&) const>(&Recipe::make)(recipe, kGrid);
}

template <class Recipe>
Step made_for_spacing(const Recipe& recipe) {
  return method<Step(const Spacing&) const>(&Recipe::make)(recipe, kSampleSpacing);
}

template <class Recipe>
Step made(const Recipe& recipe) {
  return method<Step() const>(&Recipe::make)(recipe);
}

TEST(FrozenRecipes, Length) {
  using Unit = Length::Unit;
  static_assert(count_from_zero({Unit::Millimetres, Unit::Voxels}));
  const Members length(Length{2, Unit::Voxels});
  length.hold<double>(&Length::value, 0, 2);
  length.hold<Unit>(&Length::unit, Unit::Millimetres, Unit::Voxels);

  const auto in_voxels = method<double(double) const>(&Length::in_voxels);
  EXPECT_EQ(in_voxels(exactly<Length(double)>(mm)(3), 2), 1.5);
  EXPECT_EQ(in_voxels(exactly<Length(double)>(voxels)(3), 2), 3);
  constexpr recipes::Radius kOne = recipes::kOneVoxel;
  EXPECT_TRUE(Released::equal(kOne, kUnit));
}

TEST(FrozenRecipes, Grid) {
  const Members grid(kGrid);
  grid.hold<Index3>(&Grid::size, {}, kSize);
  grid.hold<Spacing>(&Grid::spacing, {1, 1, 1}, kSampleSpacing);
}

TEST(FrozenRecipes, Step) {
  const Members step(Step{{Median{}}, {"a warning"}});
  static_assert(std::is_same_v<decltype(Step::pipeline), Pipeline>);
  EXPECT_TRUE(step.by_default().pipeline.empty());
  EXPECT_EQ(step.by_position().pipeline.size(), 1U);
  step.hold<std::vector<std::string>>(&Step::warnings, {}, {"a warning"});
}

TEST(FrozenRecipes, Gaussian) {
  using R = recipes::Gaussian;
  using Method = R::Method;
  static_assert(
      count_from_zero({Method::Discrete, Method::Sampled, Method::Itk, Method::Recursive}));
  const SideVolume mask = owned_volume(sample_mask(), kSize);
  const Members recipe(R{kMixed, Method::Sampled, Boundary::Mirror, mask, true});
  recipe.hold<Lengths>(&R::sigma, {}, kMixed);
  recipe.hold<Method>(&R::method, Method::Discrete, Method::Sampled);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Mirror);
  recipe.hold<std::optional<SideVolume>>(&R::mask, std::nullopt, mask);
  recipe.hold<bool>(&R::ignore_nan, false, true);

  EXPECT_TRUE(gives(made_for_spacing(recipe.by_position()), 349.914));
  EXPECT_TRUE(gives(method<Step(const Grid&) const>(&R::make_for)(R{kMixed}, kGrid), -58.738));
  EXPECT_TRUE(gives(R{kMixed, Method::Itk}.make(kSampleSpacing), -58.236));
  EXPECT_TRUE(gives(R{kMixed, Method::Recursive}.make(kSampleSpacing), -66.352));
  // A braced list must go on choosing one overload.
  EXPECT_TRUE(gives(R{{mm(2), mm(2), mm(2)}}.make({1.0, 1.5, 2.0}), -119.807));
  EXPECT_THROW(made_for_spacing(R{{mm(-1), mm(1), mm(1)}}), InvalidArgument);
}

TEST(FrozenRecipes, ItkGaussian) {
  using R = recipes::ItkGaussian;
  const Members recipe(R{{4, 2, 1}, {0.001, 0.01, 0.1}, 3, Boundary::Zero});
  recipe.hold<PerAxis>(&R::variance, {}, {4, 2, 1});
  recipe.hold<PerAxis>(&R::maximum_error, {0.01, 0.01, 0.01}, {0.001, 0.01, 0.1});
  recipe.hold<int64_t>(&R::maximum_kernel_width, 32, 3);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Zero);
  const Step cut_short = made_for_spacing(recipe.by_position());
  EXPECT_TRUE(gives(cut_short, 171.648));
  EXPECT_FALSE(cut_short.warnings.empty());
}

TEST(FrozenRecipes, SeparableConvolution) {
  using R = recipes::SeparableConvolution;
  const std::array<Taps, 3> taps = {Taps{1, 2, 4}, Taps{}, Taps{1, 1}};
  const Members recipe(R{taps, true, Boundary::Reflect});
  recipe.hold<std::array<Taps, 3>>(&R::taps, {}, taps);
  recipe.hold<bool>(&R::normalize, false, true);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Reflect);
  EXPECT_TRUE(gives(made(recipe.by_position()), -105.642));
}

TEST(FrozenRecipes, Convolution) {
  using R = recipes::Convolution;
  using Method = Convolve::Method;
  const Members recipe(R{sample_kernel(), true, Boundary::Wrap, Method::Direct});
  recipe.hold<Kernel>(&R::kernel, {}, sample_kernel());
  recipe.hold<bool>(&R::normalize, false, true);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Wrap);
  recipe.hold<Method>(&R::method, Method::Auto, Method::Direct);
  EXPECT_TRUE(gives(made(recipe.by_position()), 36.972));
}

TEST(FrozenRecipes, Mean) {
  using R = recipes::Mean;
  const Members recipe(R{kMixed, Boundary::Zero});
  recipe.hold<Lengths>(&R::radius, kUnit, kMixed);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Zero);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 138.453));
}

TEST(FrozenRecipes, Median) {
  using R = recipes::Median;
  const Members recipe(R{kMixed});
  recipe.hold<Lengths>(&R::radius, kUnit, kMixed);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 42.556));
}

TEST(FrozenRecipes, Morphology) {
  using R = recipes::Morphology;
  using Kind = R::Kind;
  using Shape = Morphology::Shape;
  static_assert(count_from_zero({Kind::Dilate, Kind::Erode, Kind::Open, Kind::Close}));
  const Members recipe(R{Kind::Open, kInVoxels, Shape::Ball});
  recipe.hold<Kind>(&R::kind, Kind::Dilate, Kind::Open);
  recipe.hold<Lengths>(&R::radius, kUnit, kInVoxels);
  recipe.hold<Shape>(&R::shape, Shape::Box, Shape::Ball);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), -194.564));
  EXPECT_TRUE(gives(made_on_grid(recipe.by_default()), -80.418));
  EXPECT_TRUE(gives(made_on_grid(R{Kind::Erode, kMixed}), 16.391));

  // The results of these two are not frozen.
  EXPECT_NO_THROW(sample_after(made_on_grid(R{Kind::Close}).pipeline));
  EXPECT_NO_THROW(sample_after(made_on_grid(R{Kind::Dilate, kMixed, Shape::Ball}).pipeline));
}

TEST(FrozenRecipes, Derivative) {
  using R = recipes::Derivative;
  using Measure = R::Measure;
  static_assert(std::is_same_v<Measure, GaussianDerivative::Measure>);
  const Members recipe(R{Measure::Laplacian, kMixed, Boundary::Mirror});
  recipe.hold<Measure>(&R::measure, Measure::GradientMagnitude, Measure::Laplacian);
  recipe.hold<Lengths>(&R::sigma, {}, kMixed);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Mirror);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), -51.220));
  EXPECT_TRUE(gives(made_on_grid(recipe.by_default()), -31.123));
}

TEST(FrozenRecipes, Unsharp) {
  using R = recipes::Unsharp;
  const Members recipe(R{kMixed, 0.75, 3});
  recipe.hold<Lengths>(&R::sigma, {mm(1), mm(1), mm(1)}, kMixed);
  recipe.hold<double>(&R::amount, 0.5, 0.75);
  recipe.hold<double>(&R::threshold, 0, 3);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 140.863));
}

TEST(FrozenRecipes, Vesselness) {
  using R = recipes::Vesselness;
  const Objectness score{0.25, 0.75, 3};
  const Members recipe(R{{1.5, 2}, score});
  recipe.hold<std::vector<double>>(&R::sigmas, {1, 2, 4}, {1.5, 2});
  recipe.hold<Objectness>(&R::objectness, {}, score);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 32.980));
}

TEST(FrozenRecipes, Bilateral) {
  using R = recipes::Bilateral;
  const Members recipe(R{kMixed, 31, 1.25});
  recipe.hold<Lengths>(&R::sigma, {mm(4), mm(4), mm(4)}, kMixed);
  recipe.hold<double>(&R::range_sigma, 50, 31);
  recipe.hold<double>(&R::radius_in_sigmas, 2.5, 1.25);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 15.085));
}

TEST(FrozenRecipes, Diffusion) {
  using R = recipes::Diffusion;
  const Members recipe(R{2, 3, 0.03125});
  recipe.hold<int64_t>(&R::iterations, 5, 2);
  recipe.hold<double>(&R::conductance, 1, 3);
  recipe.hold<std::optional<double>>(&R::time_step, std::nullopt, 0.03125);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 40.963));
  EXPECT_TRUE(gives(made_on_grid(recipe.by_default()), 46.418));
}

TEST(FrozenRecipes, Deconvolution) {
  using R = recipes::Deconvolution;
  const Members recipe(R{sample_kernel(), 2, true, Boundary::Mirror, 2});
  recipe.hold<Kernel>(&R::kernel, {}, sample_kernel());
  recipe.hold<int64_t>(&R::iterations, 10, 2);
  recipe.hold<bool>(&R::normalize, false, true);
  recipe.hold<Boundary>(&R::boundary, Boundary::Clamp, Boundary::Mirror);
  recipe.hold<int>(&R::greatest_prime_factor, 13, 2);
  EXPECT_TRUE(gives(made_on_grid(recipe.by_position()), 203.945));

  const auto for_a_blur = method<Step(const Grid&) const>(&R::make_for_a_blur);
  EXPECT_TRUE(gives(for_a_blur(R{sample_kernel()}, kGrid), 97.791));
  EXPECT_THROW(for_a_blur(R{{{1, 1, 1}, {-1}}}, kGrid), InvalidArgument);
}

TEST(FrozenRecipes, Warp) {
  using R = recipes::Warp;
  using Interpolation = Warp::Interpolation;
  const VectorField field = sample_vectors();
  const AffineMap of_field{{{{2, 0, 0}, {0, 2, 0}, {0, 0, 2}}}};
  const AffineMap of_input{{{{1, 0, 0}, {0, 1.5, 0}, {0, 0, 2}}}};
  const AffineMap of_output{of_input.rows, {0, 0, 2}};
  const Members recipe(R{field, of_field, of_input, of_output, Interpolation::Nearest, 7});
  recipe.hold<VectorField>(&R::field, {}, field);
  recipe.hold<AffineMap>(&R::field_to_space, {}, of_field);
  recipe.hold<AffineMap>(&R::input_to_space, {}, of_input);
  recipe.hold<AffineMap>(&R::output_to_space, {}, of_output);
  recipe.hold<Interpolation>(&R::interpolation, Interpolation::Linear, Interpolation::Nearest);
  recipe.hold<double>(&R::outside, 0, 7);
  EXPECT_TRUE(gives(made(recipe.by_position()), 339.332));
  EXPECT_TRUE(gives(made(R{field, of_input, of_input, of_input}), 441.483));
}

}  // namespace
}  // namespace volfilt::frozen
