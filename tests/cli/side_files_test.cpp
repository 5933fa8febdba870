// The steps that read a mask or a kernel, or write a second output.

#include <cmath>

#include "cli/fixtures.h"
#include "volfilt/detail/text.h"

namespace volfilt::test {
namespace {

using ::testing::DoubleNear;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::NanSensitiveDoubleNear;
using ::testing::Not;
using ::testing::Pointwise;

constexpr Index3 kCube = {15, 15, 15};

Numbers ball(double inside, double outside) {
  Numbers values;
  for_each_position({{-7, -7, -7}, kCube}, [&](Index3 at) {
    values.push_back(at.x * at.x + at.y * at.y + at.z * at.z <= 25 ? inside : outside);
  });
  return values;
}

Numbers joined(Numbers first, const Numbers& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

TEST_P(Steps, BlurDoesNotLeakAcrossAMaskInAnyFrame) {
  save(folder.path("mask.mha"), grid(kCube), ball(-0.25, NAN));
  const Loaded output = filtered(grid(kCube, {1, 1, 1}, 2), joined(ball(100, 10000), ball(7, NAN)),
                                 "gaussian --sigma 2 --mask mask.mha");
  EXPECT_THAT(output.values, Pointwise(DoubleNear(1e-4), joined(ball(100, 0), ball(7, 0))));
}

TEST_P(Steps, NanIsNotReadAsZero) {
  Numbers ones(kCube.product(), 1);
  ones[1000] = NAN;
  for (const char* name : {"in.nii", "in.mha"}) {
    save(folder.path(name), grid(kCube), ones);
    EXPECT_TRUE(std::isnan(filtered(name, "gaussian --sigma 1").values[1001]));
    EXPECT_THAT(filtered(name, "gaussian --sigma 1 --ignore-nan").values,
                Pointwise(NanSensitiveDoubleNear(1e-6), ones));
  }
}

TEST_P(Steps, AKernelOnAnotherSpacingIsResampledOrWarnedOf) {
  save(folder.path("k.nii"), grid({3, 1, 1}, {2, 9, 9}), {4, 8, 4});
  const Numbers impulse = {0, 0, 0, 1, 0, 0, 0};
  EXPECT_THAT(filtered(grid({7, 1, 1}), impulse, "convolve --kernel k.nii").values,
              ElementsAre(0, 0, 4, 8, 4, 0, 0));
  EXPECT_THAT(outcome.err, HasSubstr("--resample-kernel"));
  EXPECT_THAT(filtered("in.nii.gz", "convolve --kernel k.nii --resample-kernel").values,
              ElementsAre(1, 2, 3, 4, 3, 2, 1));
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  filtered(grid({7, 1, 1}, {2, 1, 1}), impulse, "convolve --kernel k.nii");
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
}

/// Two tissues under a field that slopes along x, more steeply in each frame.
Numbers biased(Index3 size, int frames) {
  Numbers values;
  for (int frame = 1; frame <= frames; ++frame) {
    for_each_position({{}, size}, [&](Index3 at) {
      const double slope = 0.2 * frame / frames / static_cast<double>(size.x);
      values.push_back((at.y % 3 == 0 ? 50 : 100) * std::exp(slope * static_cast<double>(at.x)));
    });
  }
  return values;
}

TEST_P(Steps, N4WritesTheFieldOfEachFrame) {
  constexpr Index3 kFrameSize = {9, 6, 2};
  constexpr int kFrames = 259;  // More than one chunk.
  const Numbers input = biased(kFrameSize, kFrames);
  Loaded output = filtered(grid(kFrameSize, {1, 2, 3}, kFrames), input,
                           "n4 --iterations 3 --bias-field {dir}/{name}_bias.nii");
  const Loaded field = load(folder.path("in_bias.nii"));
  ASSERT_EQ(field.info.frames, kFrames);
  EXPECT_EQ(field.info.affine.spacing(), (Spacing{1, 2, 3}));
  EXPECT_GT(field.values.back(), 1.01);
  for (std::size_t i = 0; i < input.size(); ++i) output.values[i] *= field.values[i];
  EXPECT_THAT(output.values, Pointwise(DoubleNear(1e-4), input));
}

TEST_P(Steps, N4WarnsOfVoxelsThatItLeavesOutAndPutsTheFieldOnItsOwnGrid) {
  save(folder.path("mask.nii"), grid(kCube), ball(1, 0));
  Numbers input = biased(kCube, 1);
  input[input.size() / 2] = -3;
  filtered(grid(kCube), input,
           "crop --start 1,2,3 --size 12,11,10 n4 --mask mask.nii --iterations 2,2 "
           "--spline-distance 8mm --bias-field bias.mha pad --by 2");
  EXPECT_THAT(outcome.err, HasSubstr("n4 left those voxels out"));
  EXPECT_THAT(outcome.err, HasSubstr("n4: voxels left out = 1\n"));
  const Loaded field = load(folder.path("bias.mha"));
  EXPECT_EQ(field.info.size, (Index3{12, 11, 10}));
  EXPECT_THAT(field.info.affine({0, 0, 0}), ElementsAre(1, 2, 3));
}

TEST_F(CommandLine, ASecondOutputNeedsANameOfItsOwnAndGoesWithAFailure) {
  save(folder.path("dark.nii"), grid(kCube), ball(-1, 0));
  const std::string n4 = " -o out.nii n4 --bias-field ";
  expect_failure(1, "dark.nii" + n4 + "bias.nii", "no voxel is positive");
  expect_failure(2, "in.nii" + n4 + "./out.nii", "would replace the output");
  expect_failure(2, "in.nii" + n4 + "in.nii", "would replace the input");
  expect_failure(2, "in.nii" + n4 + "dark.nii --mask dark.nii", "which n4 reads");
  expect_failure(2, "in.nii" + n4 + "bias.txt", "--bias-field");
  expect_failure(1, "in.nii" + n4 + "none/bias.nii", "its folder does not exist");
  expect_failure(2, "in.nii dark.nii -o {name}_n4.nii n4 --bias-field bias.nii",
                 "need {dir} or {name} in --bias-field");
  expect_failure(2, "in.nii -o out.nii n4 --iterations 50x50", "is not a count");
  expect_failure(2, "in.nii -o out.nii n4 --shrink 0", "--shrink must be from 1");

  EXPECT_EQ(call("in.nii --skip-existing" + n4 + "bias.nii").status, 0);
  EXPECT_EQ(load(folder.path("bias.nii")).info.size, (Index3{4, 3, 2}));
}

TEST_F(CommandLine, RefusesAMaskThatDoesNotFit) {
  save(folder.path("in.nii"), grid(kCube), ball(1, 2));
  const std::string command = "in.nii -o out.nii gaussian --sigma 1 --mask mask.nii";
  const auto refuses = [&](const io::VolumeInfo& mask, const std::string& why, double value = 1) {
    save(folder.path("mask.nii"), mask, Numbers(mask.size.product() * mask.frames, value));
    expect_failure(1, command, why);
  };
  const auto placed = [](const io::Vector3& x_axis, const io::Vector3& origin) {
    io::VolumeInfo info = grid(kCube);
    info.affine = AffineMap::of_axes({x_axis, {0, 1, 0}, {0, 0, 1}}, origin);
    return info;
  };
  refuses(grid(kCube, {1, 1, 1.5}), "its spacing is 1 x 1 x 1.5 mm");
  refuses(placed({1, 0, 0}, {0, 0.5, 0}), "its origin is 0.5 mm");
  refuses(placed({1, 0, 0}, {15, 0, 0}), "wholly outside");
  refuses(placed({1, 0.05, 0}, {}), "tilted");
  refuses(grid(kCube, {1, 1, 1}, 2), "a mask has one frame");
  refuses(grid(kCube), "mask.nii: the mask is empty", 0);
  expect_failure(2, command + " --method recursive", "--mask");

  save(folder.path("mask.nii"), placed({1, 1e-4, 0}, {0.01, 0, 0}), ball(1, 0));
  EXPECT_EQ(call(command).err, "");
}

TEST_P(Steps, EachBandGoesToItsPart) {
  const Numbers frames = as_float64(random_volume<float>({9, 8, 14}).view()).voxels;
  save(folder.path("in.nii"), grid({9, 8, 7}, kSpacing, 2), frames);
  const std::string steps = " --type float64 median wavelet --family db2 --level 2 --band ";
  const std::string command = "in.nii -o {name}_{part}.mha --device " + to_string(device());
  ASSERT_EQ(Program(folder, command + steps + "all").wait().err, "");
  for (const std::string band : {"LLL", "LLH", "LHL", "LHH", "HLL", "HLH", "HHL", "HHH"}) {
    const Loaded part = load(folder.path("in_" + band + ".mha"));
    EXPECT_EQ(part.info.type, VoxelType::Float64);
    EXPECT_EQ(part.values, filtered("in.nii", steps + band).values) << band;
  }
}

TEST_F(CommandLine, PartsAndTheirPlaceholderGoTogether) {
  const std::string bands = " wavelet --family haar --band all";
  expect_failure(2, "in.nii -o out.nii" + bands, "need {part} in -o");
  expect_failure(2, "in.nii -o {part}.nii median", "gives only one result");
  expect_failure(2, "in.nii -o {part}.nii" + bands + " median", "must be the last step");
}

TEST_F(CommandLine, AnOutputNeverReplacesAStepsFile) {
  for (const char* step : {"gaussian --sigma 1 --mask", "convolve --kernel", "warp --field"}) {
    for (const char* option : {"", " --skip-existing"}) {
      expect_failure(2, detail::text("in.nii -o out.nii ", step, " ./out.nii", option),
                     "would replace out.nii");
    }
  }
  folder.write("f.mhd",
               "NDims = 3\nDimSize = 1 1 1\nElementNumberOfChannels = 3\n"
               "ElementType = MET_UCHAR\nElementDataFile = f.png\n");
  folder.write("f.png", "123");
  expect_failure(2, "in.nii -o out.nii --preview f.png warp --field f.mhd", "f.png, which warp");
}

}  // namespace
}  // namespace volfilt::test
