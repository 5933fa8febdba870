// The slab pipeline, on the GPU and on the CPU behind a simulated bus.

#include <gmock/gmock.h>

#include <deque>

#include "support/capped.h"
#include "support/devices.h"
#include "support/reference.h"

namespace volfilt::test {
namespace {

using ::testing::Contains;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

constexpr std::int64_t kKiB = 1 << 10;
constexpr std::int64_t kUncapped = std::int64_t{1} << 40;

class Slabs : public OnEachDevice {
 protected:
  static RunReport run_capped(std::int64_t cap, const Pipeline& pipeline, const ConstView& input,
                              const View& output) {
    return run_capped(cap, pipeline, {{input, output}});
  }

  static RunReport run_capped(std::int64_t cap, const Pipeline& pipeline,
                              const std::vector<Frame>& frames) {
    return test::run_capped(device(), cap, detail::operations_of(pipeline), frames);
  }

  template <class T>
  static void expect_no_bit_changes(const Pipeline& pipeline, const Volume<T>& input,
                                    std::initializer_list<std::int64_t> caps) {
    Volume<T> whole(input.box);
    run_here(pipeline, input.view(), whole.view());
    for (const std::int64_t cap : caps) {
      Volume<T> slabbed(input.box);
      EXPECT_GT(run_capped(cap, pipeline, input.view(), slabbed.view()).slabs, 2);
      EXPECT_TRUE(same_bits(slabbed, whole)) << describe(pipeline[0]) << " in " << cap << " bytes";
    }
  }
};

TEST_P(Slabs, ChangeNoBitUnderAnyBoundaryRule) {
  const auto input = random_volume<float>({33, 31, 151});
  for (const Boundary boundary : kBoundaries) {
    for (const Operation& operation :
         Pipeline{random_separable({5, 5, 6}, boundary), random_separable({27, 27, 21}, boundary),
                  random_convolve({3, 3, 3}, boundary), random_convolve({2, 4, 8}, boundary)}) {
      expect_no_bit_changes({operation}, input, {200 * kKiB, 600 * kKiB});
    }
  }
}

TEST_P(Slabs, ChangeNoBitOfAChainThatMixesRules) {
  const auto input = random_volume<std::int16_t>({33, 31, 151});
  for (const Boundary first : kBoundaries) {
    for (const Boundary second : kBoundaries) {
      const Pipeline pipeline = {random_separable({3, 3, 5}, first), Convert{VoxelType::Int16},
                                 random_convolve({3, 3, 4}, second),
                                 random_separable({1, 3, 3}, first)};
      expect_no_bit_changes(pipeline, input, {160 * kKiB, 500 * kKiB});
    }
  }
}

TEST_P(Slabs, ChangeNoBitOfAVolumeTwiceTheMemory) {
  expect_no_bit_changes({random_separable({9, 9, 9})}, random_volume<float>({256, 256, 256}),
                        {32 * kKiB * kKiB});
}

TEST_P(Slabs, ChangeNoBitOfAWindowFilter) {
  const auto input = random_volume<std::int16_t>({33, 31, 151});
  for (const Operation& operation : Pipeline{
           Median{}, Median{{1, 0, 3}}, Morphology{{}, {2, 7, 2}},
           Morphology{Morphology::Kind::Close, {1, 1, 2}},
           Morphology{Morphology::Kind::Erode, {2, 2, 2}, Morphology::Shape::Ball},
           GradientMagnitude{{1, 2, 3}, Boundary::Wrap}, Bilateral{{1, 1, 1}, {1, 1, 2}, 300}}) {
    expect_no_bit_changes({operation}, input, {200 * kKiB});
  }
}

TEST_P(Slabs, CannotHelpAFilterOfTheWholeVolume) {
  const Volume<float> input(Index3{64, 64, 40}, 1);
  Volume<float> output(input.box);
  EXPECT_THAT(
      [&] { run_capped(900 * kKiB, {Deconvolve{Separable{}}}, input.view(), output.view()); },
      ::testing::ThrowsMessage<OutOfMemory>(HasSubstr("whole volume needs")));
}

TEST_P(Slabs, ChangeNoBitOfADiffusion) {
  const Diffusion measuring{3, 0.05, 1, {1, 2, 0.5}};
  Diffusion fixed = measuring;
  fixed.typical_gradient = 300;
  for (const Diffusion& diffusion : {measuring, fixed, Diffusion{0}}) {
    expect_no_bit_changes({diffusion}, random_volume<float>({133, 35, 41}),
                          {80 * kKiB, 600 * kKiB});
    expect_no_bit_changes({GradientMagnitude{}, diffusion, random_separable({3, 3, 3})},
                          random_volume<std::int16_t>({33, 31, 151}), {200 * kKiB});
  }
  expect_no_bit_changes({measuring}, random_volume<double>({67, 35, 41}), {300 * kKiB});
}

TEST_P(Slabs, OfARegionStillDiffuseByTheWholeVolumesGradient) {
  const auto input = random_volume<float>({33, 31, 151});
  Volume<float> whole(input.box);
  run_here({Diffusion{2}}, input.view(), whole.view());
  Volume<float> part(Box{{3, 4, 50}, {20, 21, 70}});
  run_capped(100 * kKiB, {Diffusion{2}}, input.view(), part.view());
  EXPECT_TRUE(is_near(part.view(), whole.view(), 0));
}

TEST_P(Slabs, ChangeOnlyTheRoundingOfFiltersThatHoldRecursions) {
  const auto expect_near = [](auto input, std::int64_t cap) {
    using T = typename decltype(input.voxels)::value_type;
    // A step is the worst that a halo can hide.
    for_each_position(input.box, [&](Index3 at) { input[at] += at.z / 90 % 2 ? 1e4 : -1e4; });
    using Measure = GaussianDerivative::Measure;
    for (const Operation& operation :
         Pipeline{Unsharp{{1, 0, 2}, 1}, Unsharp{{1, 1, 0.1}}, Vesselness{{1, 3, 2}, {1, 1, 2}},
                  GaussianDerivative{Measure::Laplacian, 1.5},
                  GaussianDerivative{Measure::GradientMagnitude, 0.3}}) {
      Volume<T> whole(input.box);
      run_here({operation}, input.view(), whole.view());
      Volume<T> slabbed(input.box);
      EXPECT_GT(run_capped(cap, {operation}, input.view(), slabbed.view()).slabs, 2);
      EXPECT_TRUE(is_near(slabbed.view(), whole.view(), 4e4 * std::numeric_limits<T>::epsilon()))
          << describe(operation);
    }
  };
  expect_near(random_volume<float>({20, 19, 400}), 500 * kKiB);
  expect_near(random_volume<double>({20, 19, 400}), 1200 * kKiB);
}

TEST_P(Slabs, LeaveARecursionWholeIfItFitsByItself) {
  const auto input = random_volume<float>({32, 32, 200});
  const Pipeline pipeline = {Median{}, Unsharp{}, Median{}};
  Volume<float> output(input.box);
  const std::int64_t cap = input.view().bytes() * 7 / 2;
  EXPECT_THAT(run_capped(cap, pipeline, input.view(), output.view()).stages,
              Contains(StartsWith("in one piece: unsharp")));
  EXPECT_THAT(run_capped(cap / 2, pipeline, input.view(), output.view()).stages,
              ElementsAre(HasSubstr("from a halo of 14,14,14")));
}

TEST_P(Slabs, ChangeNoBitOfAMaskedBlur) {
  const auto input = random_volume<float>({33, 31, 151});
  auto mask = random_volume<std::uint8_t>(input.box.size, 2);
  for (std::uint8_t& voxel : mask.voxels) voxel %= 2;
  for (const Boundary boundary : kBoundaries) {
    const Taps taps = {1, 2, 3, 2, 1};
    expect_no_bit_changes({MaskedBlur{{{taps, taps, taps}, boundary}, SideVolume{mask.view()}}},
                          input, {200 * kKiB, 600 * kKiB});
  }
}

TEST_P(Slabs, ChangeNoBitOfARecursiveGaussian) {
  const Pipeline pipeline = {RecursiveGaussian{0, 2}, RecursiveGaussian{1, 2},
                             RecursiveGaussian{2, 3}};
  expect_no_bit_changes(pipeline, random_volume<float>({33, 61, 51}), {120 * kKiB});
  expect_no_bit_changes(pipeline, random_volume<std::int16_t>({33, 61, 51}), {120 * kKiB});
  expect_no_bit_changes({pipeline[2], random_convolve({3, 3, 3})},
                        random_volume<std::int16_t>({33, 61, 51}), {120 * kKiB});
}

TEST_P(Slabs, SplitAChainWhoseHalosDoNotFitTogether) {
  expect_no_bit_changes(Pipeline(4, random_separable({3, 3, 11})),
                        random_volume<float>({32, 32, 90}), {60 * kKiB});
}

TEST_P(Slabs, OfASeriesNeverMixItsFrames) {
  for (const Pipeline& pipeline :
       {Pipeline{random_separable({3, 3, 7})}, Pipeline{RecursiveGaussian{2, 2}},
        Pipeline{Diffusion{3}}, Pipeline(2, random_separable({3, 3, 5}, Boundary::Wrap))}) {
    for (const std::int64_t cap : {kUncapped, 120 * kKiB}) {
      std::deque<Volume<float>> volumes;
      std::vector<Frame> frames;
      for (int frame = 0; frame < 6; ++frame) {
        const ConstView input =
            volumes.emplace_back(random_volume<float>({16, 15, 40}, frame)).view();
        frames.push_back({input, volumes.emplace_back(input.box).view()});
      }
      run_capped(cap, pipeline, frames);
      for (const Frame& frame : frames)
        EXPECT_TRUE(matches_reference(pipeline, frame.input, frame.output));
    }
  }
}

TEST_P(Slabs, CarryEachVoxelOfAChainOnceEachWayInItsStoredType) {
  const auto input = random_volume<std::int16_t>({33, 31, 151});
  Volume<std::uint8_t> output(input.box);
  const Pipeline pipeline = {random_separable({3, 3, 5}), random_convolve({3, 3, 3})};
  const RunReport slabbed = run_capped(300 * kKiB, pipeline, input.view(), output.view());
  EXPECT_GT(slabbed.slabs, 4);
  EXPECT_EQ(slabbed.uploaded_bytes, input.view().bytes());
  EXPECT_EQ(slabbed.downloaded_bytes, output.view().bytes());

  const RunReport whole = run_here(pipeline, input.view(), output.view());
  EXPECT_GT(whole.saturated_voxels, 0);
  EXPECT_EQ(slabbed.saturated_voxels, whole.saturated_voxels);
}

TEST_P(Slabs, KeepAChainOfWrapsOnTheDeviceIfItFits) {
  const auto input = random_volume<float>({33, 31, 51});
  Volume<float> output(input.box);
  const Pipeline pipeline(2, random_separable({3, 3, 5}, Boundary::Wrap));
  EXPECT_EQ(run_capped(kUncapped, pipeline, input.view(), output.view()).uploaded_bytes,
            input.view().bytes());
  EXPECT_TRUE(matches_reference(pipeline, input.view(), output.view()));
}

TEST_P(Slabs, CanBeLargerThanTheStagingBuffers) {
  for (const Index3 size : {Index3{3001, 3000, 2}, Index3{5'000'011, 2, 1}}) {
    Volume<float> input(size);
    for (std::size_t i = 0; i < input.voxels.size(); ++i) input.voxels[i] = float(i % 1'000'003);
    Volume<float> output(input.box);
    run_capped(kUncapped, {}, input.view(), output.view());
    EXPECT_TRUE(same_bits(output, input));
  }
}

TEST_P(Slabs, ThatCannotFitNameTheMemoryNeeded) {
  const Volume<float> input(Index3{64, 64, 40}, 1);
  Volume<float> output(input.box);
  EXPECT_THAT(
      [&] {
        run_capped(100 * kKiB, {random_separable({9, 9, 9})}, input.view(), output.view());
      },
      ::testing::ThrowsMessage<OutOfMemory>(HasSubstr("needs 160 KiB")));
}

VOLFILT_ON_EACH_DEVICE(Slabs);

}  // namespace
}  // namespace volfilt::test
