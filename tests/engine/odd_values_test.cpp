// Shapes at the faces, values at the ends of a type's range, and the checks of an input.

#include <gmock/gmock.h>

#include <cmath>

#include "support/filter_test.h"

namespace volfilt::test {
namespace {

using recipes::mm;
using recipes::voxels;
using Which = recipes::Morphology::Kind;
using Shape = Morphology::Shape;

class OddValues : public FilterTest {
 protected:
  template <class T>
  static RunReport checked(const Pipeline& pipeline, const Volume<T>& input, int cap = 0) {
    Volume<float> output(input.box);
    return run_here(pipeline, input.view(), output.view(), {device(), 0, cap, {}, true});
  }

  template <class T>
  static Volume<T> scaled(Volume<T> volume, int exponent) {
    for (T& voxel : volume.voxels) voxel = std::ldexp(voxel, exponent);
    return volume;
  }
};

TEST_P(OddValues, ClosingLeavesACubeNearTheFacesAsItIs) {
  const auto expect_unchanged = [&](auto outside, auto inside) {
    using T = decltype(inside);
    Volume<T> cube(Index3{16, 16, 16}, outside);
    for_each_position({{2, 2, 2}, {6, 6, 6}}, [&](Index3 at) { cube[at] = inside; });
    for (const auto& [shape, radius] :
         {std::pair{Shape::Box, 3}, {Shape::Ball, 3}, {Shape::Box, 500}}) {
      const recipes::Morphology close{
          Which::Close, {voxels(radius), voxels(radius), voxels(radius)}, shape};
      EXPECT_TRUE(same_bits(filtered<T>(close.make({cube.box.size}).pipeline, cube), cube));
    }
  };
  expect_unchanged(std::uint8_t{0}, std::uint8_t{1});
  expect_unchanged(-1000.0F, -3.0F);
  expect_unchanged(std::int64_t{-(1LL << 62) - 1}, std::int64_t{-(1LL << 62)});
}

TEST_P(OddValues, ABallInMmHoldsExactlyTheVoxelsWithinIt) {
  Volume<std::uint8_t> point(Box{{-30, -11, -11}, {61, 23, 23}}, 0);
  point[{}] = 1;
  for (const Spacing& spacing : {Spacing{1, 1, 1}, Spacing{0.7, 0.7, 2.5}, Spacing{0.2, 1.25, 6}}) {
    // As a header would round it.
    const Spacing stored = {float(spacing[0]), float(spacing[1]), float(spacing[2])};
    const recipes::Step step =
        recipes::Morphology{Which::Dilate, {mm(5), mm(5), mm(5)}, Shape::Ball}.make(
            {point.box.size, stored});
    EXPECT_TRUE(step.warnings.empty());
    Volume<std::uint8_t> within(point.box);
    for_each_position(point.box, [&](Index3 at) {
      within[at] = std::hypot(double(at.x) * spacing[0], double(at.y) * spacing[1],
                              double(at.z) * spacing[2]) < 5 + 1e-9;
    });
    EXPECT_TRUE(same_bits(filtered<std::uint8_t>(step.pipeline, point), within));
  }
  const recipes::Morphology tiny{Which::Dilate, {mm(0.9), mm(0.9), mm(0.9)}, Shape::Ball};
  EXPECT_THAT(tiny.make({point.box.size}).warnings, ::testing::SizeIs(1));
}

TEST_P(OddValues, TheUnitOfTheImageChangesNoBit) {
  const auto expect_no_change = [&](const auto& input, int exponent) {
    using T = typename std::decay_t<decltype(input.voxels)>::value_type;
    const auto pipelines = [](double unit) {
      return std::vector<Pipeline>{{GradientMagnitude{{1, 2, 0.3}}},
                                   {GaussianDerivative{}},
                                   {Diffusion{3}},
                                   {Vesselness{{1}, {1, 1, 1}, {0.5, 0.5, 50 * unit}}}};
    };
    for (std::size_t i = 0; i < pipelines(1).size(); ++i) {
      const Volume<T> expected = scaled(filtered<T>(pipelines(1)[i], input), exponent);
      const Volume<T> result =
          filtered<T>(pipelines(std::ldexp(1, exponent))[i], scaled(input, exponent));
      // But for what falls below the smallest normal number.
      EXPECT_TRUE(is_near(result.view(), expected.view(), 1e4 * std::numeric_limits<T>::min()))
          << describe(pipelines(1)[i][0]) << " at 2^" << exponent;
    }
  };
  for (const int exponent : {60, 110, -92}) {
    expect_no_change(random_volume<float>({19, 11, 7}), exponent);
  }
  expect_no_change(random_volume<double>({19, 11, 7}), 300);
}

TEST_P(OddValues, AGradientIsTheFloat64ResultRounded) {
  for (const int exponent : {57, 118, -93}) {
    const Volume<float> input = scaled(random_volume<float>({19, 11, 7}), exponent);
    const Pipeline gradient = {GradientMagnitude{{0.5, 0.5, 0.5}}};
    const Volume<double> exact = reference(gradient, input.view());
    const Volume<float> result = filtered<float>(gradient, input);
    for_each_position(input.box, [&](Index3 at) { EXPECT_FLOAT_EQ(result[at], float(exact[at])); });
  }
}

TEST_P(OddValues, OneHugeVoxelLeavesADiffusionFinite) {
  for (const float huge : {1e20F, std::numeric_limits<float>::max()}) {
    Volume<float> input = random_volume<float>({19, 11, 7});
    input[{9, 5, 3}] = huge;
    EXPECT_TRUE(matches_reference({Diffusion{3}}, input.view(),
                                  filtered<float>({Diffusion{3}}, input).view()));
  }
}

TEST_P(OddValues, AreFoundWhereverTheyLie) {
  const Pipeline blur = {Median{}, random_separable({3, 3, 3})};
  const Volume<float> ones(Index3{261, 9, 40}, 1);
  for (const Index3 at : {Index3{}, Index3{130, 4, 21}, Index3{260, 8, 39}}) {
    Volume<float> input = ones;
    input[at] = NAN;
    input[{7, 8, 9}] = -INFINITY;
    const ValueRange range = checked(blur, input, 400 << 10).input_range;
    EXPECT_TRUE(range.has_nan);
    EXPECT_EQ(range.least, -INFINITY);
    EXPECT_EQ(range.greatest, 1);
  }
  EXPECT_FALSE(checked(blur, ones).input_range.has_nan);
}

TEST_P(OddValues, AreFoundInEachVoxelOfABlur) {
  for (const Boundary boundary : {Boundary::Zero, Boundary::Mirror}) {
    const Pipeline blur = {random_separable({3, 4, 5}, boundary)};
    const Volume<float> ones(Index3{2, 6, 8}, 1);
    for_each_position(ones.box, [&](Index3 at) {
      Volume<float> input = ones;
      input[at] = INFINITY;
      const ValueRange range = checked(blur, input).input_range;
      EXPECT_TRUE(range.has_infinity() && !range.has_nan) << to_string(at);
    });
  }
}

TEST_P(OddValues, LabelsAreToldFromMasksAndScans) {
  const Pipeline dilate = {Morphology{}};
  Volume<float> volume(Index3{20, 9, 7}, 0);
  for_each_position({{2, 2, 2}, {8, 4, 3}}, [&](Index3 at) { volume[at] = 255; });
  EXPECT_FALSE(checked(dilate, volume).input_holds_labels);
  volume[{19, 8, 6}] = 3;
  EXPECT_TRUE(checked(dilate, volume).input_holds_labels);
  EXPECT_FALSE(checked({random_separable({3, 1, 1}), Morphology{}}, volume).input_holds_labels);
  volume[{}] = 0.5;
  EXPECT_FALSE(checked(dilate, volume).input_holds_labels);
  EXPECT_FALSE(checked(dilate, random_volume<std::uint8_t>({20, 9, 7})).input_holds_labels);
}

TEST_P(OddValues, ALargeMedianCanBeStoppedWithinASlice) {
  const Volume<float> input = random_volume<float>({512, 256, 3});
  Volume<float> output(input.box);
  RunOptions options;
  options.threads = 2;
  options.progress = [](double done) { return done == 0; };
  EXPECT_THROW(run_here({Median{{25, 25, 25}}}, input.view(), output.view(), options), Cancelled);
  // A GPU has finished by the time that it asks.
  EXPECT_TRUE(std::isnan(output[{511, 255, 0}]) || device() != Device::cpu());
}

VOLFILT_ON_EACH_DEVICE(OddValues);

}  // namespace
}  // namespace volfilt::test
