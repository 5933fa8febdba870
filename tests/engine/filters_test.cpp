// What the filters compute, on every back end.

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "support/filter_test.h"

namespace volfilt::test {
namespace {

using ::testing::Each;
using ::testing::ElementsAre;

using Filters = FilterTest;

TEST_P(Filters, AreTrueConvolutionsCentredAsInItk) {
  for (int axis = 0; axis < 3; ++axis) {
    Index3 size{1, 1, 1};
    size[axis] = 5;
    Volume<float> impulse(size, 0);
    impulse.voxels[2] = 1;

    Separable separable;
    separable.taps[axis] = {1, 2, 3, 4};
    size[axis] = 4;
    EXPECT_THAT(filtered<float>({separable}, impulse).voxels, ElementsAre(1, 2, 3, 4, 0));
    EXPECT_THAT(
        filtered<float>({Convolve{{size, {1, 2, 3, 4}}, Boundary::Clamp, Convolve::Method::Direct}},
                        impulse)
            .voxels,
        ElementsAre(1, 2, 3, 4, 0));
  }
}

TEST_P(Filters, SeparableIsRightAtEveryRadius) {
  for (std::int64_t radius = 0; radius <= 50; radius += radius < 20 ? 1 : 3) {
    const std::int64_t taps = 2 * radius + 1;
    expect_right({random_separable({taps, taps, taps}, kBoundaries[radius % 5])},
                 {radius + 9, radius + 1, radius + 2});
  }
}

TEST_P(Filters, SeparableIsRightWithOtherTapsOnEachAxis) {
  for (const Index3 taps : {Index3{11, 11, 5}, Index3{2, 4, 6}, Index3{1, 1, 7}, Index3{7, 1, 1},
                            Index3{1, 16, 1}, Index3{3, 3, 41}, Index3{40, 3, 1}, Index3{1, 38, 5},
                            Index3{96, 96, 96}, Index3{97, 5, 193}, Index3{301, 250, 2}}) {
    for (const Boundary boundary : kBoundaries) {
      expect_right(
          {random_separable(taps, boundary)},
          {taps.x / 2 + 9, std::min<std::int64_t>(taps.y / 2 + 2, 50), taps.z > 96 ? 100 : 7});
    }
  }
}

TEST_P(Filters, DenseIsRightAtEverySize) {
  for (std::int64_t size = 1; size <= 15; ++size) {
    expect_right({random_convolve({size, size, size}, kBoundaries[size % 5])}, {21, 11, 7});
  }
}

TEST_P(Filters, DenseIsRightWithKernelsOfAnyShape) {
  for (const Index3 size :
       {Index3{3, 3, 1}, Index3{5, 5, 2}, Index3{3, 3, 40}, Index3{2, 7, 4}, Index3{1, 1, 9},
        Index3{35, 1, 3}, Index3{100, 2, 1}, Index3{3, 37, 2}}) {
    for (const Boundary boundary : kBoundaries) {
      expect_right({random_convolve(size, boundary)}, {29, 13, 5});
    }
  }
}

TEST_P(Filters, AreRightOneUnderAtAndOneOverEachTileEdge) {
  const Pipeline operations = {random_separable({3, 3, 3}),   random_separable({9, 9, 9}),
                               random_separable({17, 17, 3}), random_separable({27, 27, 27}),
                               random_convolve({3, 3, 3}),    random_convolve({5, 5, 2}),
                               random_convolve({4, 3, 2})};
  for (const std::int64_t edge : {16, 32, 64, 128, 256}) {
    for (std::int64_t length = edge - 1; length <= edge + 1; ++length) {
      for (const Operation& operation : operations) {
        expect_right({operation}, random_volume<float>({length, 3, 2}));
        expect_right({operation}, random_volume<float>({4, length, 2}));
        expect_right({operation}, random_volume<float>({3, 2, length}));
      }
    }
  }
}

TEST_P(Filters, AreRightOnVolumesThinnerThanTheKernel) {
  for (const Index3 size : {Index3{1, 1, 1}, Index3{2, 2, 2}, Index3{16, 16, 1}, Index3{16, 16, 3},
                            Index3{1, 13, 5}, Index3{7, 1, 3}}) {
    for (const Boundary boundary : kBoundaries) {
      expect_right({random_separable({9, 8, 9}, boundary)}, size);
      expect_right({random_separable({45, 45, 45}, boundary)}, size);
      expect_right({random_convolve({7, 7, 7}, boundary)}, size);
    }
  }
}

TEST_P(Filters, AreRightOnAxesAbove65535) {
  for (const Index3 size : {Index3{70001, 2, 1}, Index3{1, 70001, 2}, Index3{2, 1, 70001}}) {
    const auto input = random_volume<std::int16_t>(size);
    expect_right<std::int16_t, float>({random_separable({5, 5, 5})}, input);
    expect_right<std::int16_t, float>({random_separable({27, 27, 27})}, input);
    expect_right<std::int16_t, float>({random_convolve({3, 2, 3})}, input);
  }
}

TEST_P(Filters, AreRightOnSeededRandomShapesAndRegions) {
  std::mt19937 random(7);
  const auto between = [&](std::int64_t low, std::int64_t high) {
    return std::uniform_int_distribution<std::int64_t>(low, high)(random);
  };
  const auto up_to = [&](Index3 most) {
    return Index3{between(1, most.x), between(1, most.y), between(1, most.z)};
  };
  for (int round = 0; round < 150; ++round) {
    SCOPED_TRACE(round);
    Volume<float> input = random_volume<float>(up_to({140, 45, 12}), round);
    input.box.begin = up_to({9, 9, 9}) - Index3{5, 5, 5};
    Pipeline pipeline;
    for (std::int64_t count = between(1, 2); count > 0; --count) {
      const Boundary boundary = kBoundaries[between(0, 4)];
      const std::int64_t widest = between(0, 1) == 0 ? 12 : 40;
      const std::int64_t side = between(1, 5);
      const Pipeline choices = {random_separable(up_to({widest, widest, widest}), boundary),
                                random_convolve({side, side, between(1, 4)}, boundary),
                                random_convolve(up_to({6, 4, 3}), boundary)};
      pipeline.push_back(choices[between(0, 2)]);
    }
    const Volume<float> whole = filtered<float>(pipeline, input);
    EXPECT_TRUE(matches_reference(pipeline, input.view(), whole.view()));

    // A region, made from only the input that it needs, is that part of the whole.
    const Index3 size = up_to(input.box.size);
    const Index3 last_start = input.box.size - size + Index3{1, 1, 1};
    Volume<float> part(Box{input.box.begin + up_to(last_start) - Index3{1, 1, 1}, size});
    run_here(pipeline, input.view().cropped(input_region(pipeline, part.box, input.box)),
             part.view());
    EXPECT_TRUE(is_near(part.view(), whole.view(), 0));
  }
}

TEST_P(Filters, WriteNothingOutsideTheRegion) {
  const auto input = random_volume<float>({70, 40, 9});
  const Box region{{3, 5, 2}, {66, 33, 5}};
  Volume<float> output(input.box);
  run_here({random_separable({5, 5, 5})}, input.view(), output.view().cropped(region));
  for_each_position(input.box, [&](Index3 position) {
    ASSERT_EQ(std::isnan(output[position]), !region.contains({position, {1, 1, 1}}));
  });
}

TEST_P(Filters, SpreadNanNoFurtherThanTheKernel) {
  auto input = random_volume<float>({45, 43, 41});
  input[{22, 21, 20}] = NAN;
  for (const Index3 taps : {Index3{3, 7, 2}, Index3{13, 1, 11}, Index3{27, 22, 35}}) {
    expect_right({random_separable(taps)}, input);
  }
  expect_right({random_convolve({3, 3, 2})}, input);
  expect_right({random_convolve({6, 3, 2})}, input);
}

// Here every rounding error falls the same way.
TEST_P(Filters, KeepTheirBoundOnAConstantWithUniformKernels) {
  for (const std::int64_t side : {5, 9, 13, 15}) {
    Kernel ball{{side, side, side}, Taps(side * side * side, 1.0)};
    ball.weights[0] = 0;
    const Pipeline pipeline =
        recipes::Convolution{ball, true, Boundary::Clamp, Convolve::Method::Direct}.make().pipeline;
    for (const float value : {1.0F, 100.0F, -1000.0F, 3071.0F, 0.7F}) {
      expect_right(pipeline, Volume<float>(Index3{5, 3, 2}, value));
    }
  }
}

TEST_P(Filters, TakeAndMakeEveryType) {
  const Pipeline pipeline = gaussian(1, 1.5, 0.5);
  for (int type = 0; type <= static_cast<int>(VoxelType::Float64); ++type) {
    visit_type(static_cast<VoxelType>(type), [&](auto zero) {
      using T = decltype(zero);
      const auto input = random_volume<T>({19, 9, 5});
      expect_right<T, T>(pipeline, input);
      expect_right<T, float>(pipeline, input);
      EXPECT_TRUE(same_bits(filtered<T>({}, input), input));
    });
  }
}

TEST_P(Filters, RoundToNearestAndSaturate) {
  Volume<float> input(Index3{9, 1, 1});
  input.voxels = {0.5F, 1.5F, 2.6F, -0.4F, -0.6F, 255.4F, 255.6F, INFINITY, NAN};
  Volume<std::uint8_t> output(input.box);
  EXPECT_EQ(run_here({}, input.view(), output.view()).saturated_voxels, 4);
  EXPECT_THAT(output.voxels, ElementsAre(0, 2, 3, 0, 0, 255, 255, 255, 0));
}

TEST_P(Filters, ConvertWhereThePipelineSays) {
  Separable halve;
  halve.taps[0] = {0.5};
  const Volume<float> input(Index3{3, 2, 2}, 7.4F);
  EXPECT_THAT(filtered<float>({halve, Convert{VoxelType::Int16}, halve}, input).voxels, Each(2));
}

TEST_P(Filters, DeliverAWideGaussianWhole) {
  Volume<float> impulse(Index3{501, 5, 5}, 0);
  impulse[{250, 2, 2}] = 1;
  for (const double sigma : {20, 27, 32}) {
    const Volume<float> blurred = filtered<float>(gaussian(sigma, 0, 0), impulse);
    double sum = 0;
    double variance = 0;
    for_each_position(blurred.box, [&](Index3 position) {
      sum += blurred[position];
      variance += blurred[position] * std::pow(position.x - 250, 2);
    });
    EXPECT_NEAR(sum, 1, 1e-6);
    EXPECT_NEAR(std::sqrt(variance), sigma, 0.005 * sigma);
  }
}

TEST_P(Filters, DoNotTruncateIntegersBetweenAxes) {
  Volume<std::uint8_t> spot(Index3{21, 21, 21}, 0);
  spot[{10, 10, 10}] = 200;
  const Volume<float> blurred = filtered<float>(gaussian(1.7, 1.7, 1.7), spot);
  EXPECT_NEAR(std::accumulate(blurred.voxels.begin(), blurred.voxels.end(), 0.0), 200, 1e-3);

  const Volume<std::int16_t> air(Index3{9, 9, 9}, -1000);
  EXPECT_THAT(filtered<std::int16_t>(gaussian(4, 4, 4), air).voxels, Each(-1000));
}

Pipeline masked_gaussian(double sigma, const std::optional<SideVolume>& mask, bool ignore_nan) {
  const recipes::Length width = recipes::voxels(sigma);
  recipes::Gaussian blur{{width, width, width}};
  blur.mask = mask;
  blur.ignore_nan = ignore_nan;
  return blur.make({1, 1, 1}).pipeline;
}

TEST_P(Filters, MaskedBlurLetsNothingLeakIn) {
  Volume<float> input(Index3{21, 21, 21});
  Volume<std::uint8_t> ball(input.box);
  for_each_position(input.box, [&](Index3 at) {
    ball[at] = std::hypot(at.x - 10, at.y - 10, at.z - 10) < 6;
    input[at] = ball[at] ? 100 : at.x == 0 ? NAN : 10000;
  });
  for (const double sigma : {0, 2, 30}) {
    const auto result =
        filtered<float>(masked_gaussian(sigma, SideVolume{ball.view()}, false), input);
    for_each_position(input.box,
                      [&](Index3 at) { ASSERT_NEAR(result[at], 100 * ball[at], 2e-4 * ball[at]); });
  }
}

TEST_P(Filters, MaskedBlurCanTreatNanAsMissing) {
  Volume<float> ones(Index3{9, 9, 9}, 1);
  ones[{4, 4, 4}] = NAN;
  EXPECT_TRUE(same_bits(filtered<float>(masked_gaussian(2, {}, true), ones), ones));

  auto input = random_volume<double>({37, 9, 8});
  auto mask = random_volume<float>(input.box.size, 2);
  for (std::size_t i = 0; i < input.voxels.size(); ++i) {
    if (i % 7 == 0) input.voxels[i] = NAN;
    if (i % 5 < 2) mask.voxels[i] = i % 2 == 0 ? 0 : NAN;
  }
  expect_right(masked_gaussian(1.5, SideVolume{mask.view()}, true), input);
  expect_right(masked_gaussian(0.2, SideVolume{mask.view()}, false), input);
}

TEST_P(Filters, MaskedBlurRefusesAMaskThatIsTooSmall) {
  const Volume<float> input(Index3{9, 9, 9}, 1);
  const Volume<std::uint8_t> mask(Index3{9, 9, 8}, 1);
  EXPECT_THAT([&] { filtered<float>(masked_gaussian(1, SideVolume{mask.view()}, false), input); },
              ::testing::ThrowsMessage<InvalidArgument>(::testing::HasSubstr("does not cover")));
}

VOLFILT_ON_EACH_DEVICE(Filters);

}  // namespace
}  // namespace volfilt::test
