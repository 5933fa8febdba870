// Chains that change the type, change the grid or measure.

#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "support/capped.h"
#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/program.h"
#include "volfilt/steps.h"

namespace volfilt::test {
namespace {

using recipes::mm;
using recipes::voxels;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;
using ::testing::ThrowsMessage;

constexpr std::int64_t kKiB = 1 << 10;
constexpr steps::Threshold kOtsu{{}, {}, true};
constexpr AffineMap kLps{{{{-1, 0, 0}, {0, -2, 0}, {0, 0, 3}}}, {10, 20, 30}};

Lengths all(recipes::Length length) {
  return {length, length, length};
}

class Programs : public OnEachDevice {
 protected:
  template <class Out, class In>
  Volume<Out> result_of(const Program& program, const Volume<In>& input, std::int64_t cap = 0) {
    Volume<Out> output(program.output().size);
    report = cap > 0 ? run_capped(device(), cap, program.draft().operations(),
                                  {{input.view(), output.view()}})
                     : program.run(input.view(), output.view(), {device(), 0, 0, {}});
    return output;
  }

  std::vector<double> measured() const {
    std::vector<double> values;
    values.reserve(report.measurements.size());
    for (const Measurement& found : report.measurements) values.push_back(found.value);
    return values;
  }

  RunReport report;
};

TEST_P(Programs, MakeOnePassOfPointwiseStepsAndTheirConversions) {
  const auto input = random_volume<std::int16_t>({37, 11, 5});
  Program program({input.box.size, VoxelType::Int16});
  program.add(steps::Add{3.0})
      .add(steps::Multiply{0.5})
      .add(steps::Clip{-100, 200})
      .add(steps::Subtract{1.0})
      .add(steps::Threshold{7});
  EXPECT_EQ(program.output().type, VoxelType::UInt8);
  const auto mask = result_of<std::uint8_t>(program, input);
  EXPECT_THAT(report.operations, ElementsAre(StartsWith("add 3, multiply by 0.5, clip")));
  for_each_position(input.box, [&](Index3 at) { EXPECT_EQ(mask[at], input[at] >= 13); });

  for (int i = 0; i < 40; ++i) program.add(steps::Add{1.0});
  EXPECT_EQ((result_of<float>(program, input)[{}]), 40 + mask[{}]);
  EXPECT_EQ(report.operations.size(), 3);
}

TEST_P(Programs, MakeOneMoveOfAPaddingATurnAndACrop) {
  const auto input = random_volume<std::int16_t>({9, 7, 5});
  const steps::Pad pad{all(voxels(2))};
  const steps::Reorient turn{"PIL"};
  const steps::Crop crop{{}, {}, Index3{1, 0, 3}, Index3{6, 8, 7}};
  Program whole({input.box.size, VoxelType::Int16, kLps});
  auto expected = input;
  const auto add = [&](const auto& step) {
    expected = result_of<std::int16_t>(Program(whole.output()).add(step), expected);
    whole.add(step);
  };
  add(pad);
  add(turn);
  add(crop);
  EXPECT_TRUE(same_bits(result_of<std::int16_t>(whole, input), expected));
  EXPECT_THAT(report.operations, ElementsAre(StartsWith("move voxels")));

  add(pad);  // It must not see what the crop took away.
  EXPECT_TRUE(same_bits(result_of<std::int16_t>(whole, input), expected));
}

TEST_P(Programs, KeepLabelsExactAndAsIntegers) {
  constexpr std::int64_t kLarge = (std::int64_t{1} << 60) + 1;
  const Volume<std::int64_t> labels(Index3{5, 4, 3}, kLarge);
  Volume<float> mask(labels.box, 1e-3F);
  mask[{1, 1, 1}] = NAN;
  Program program({labels.box.size, VoxelType::Int64, kLps, true, Description::Meaning::Labels});
  program.add(steps::Clip{0})
      .add(steps::ApplyMask{{{mask.view()}}, -1})
      .add(steps::Pad{all(voxels(1))});
  EXPECT_EQ(program.output().type, VoxelType::Int64);
  EXPECT_EQ(program.output().meaning, Description::Meaning::Labels);
  const auto result = result_of<std::int64_t>(program, labels);
  EXPECT_THAT((std::array{result[{}], result[{1, 1, 1}], result[{2, 2, 2}]}),
              ElementsAre(0, kLarge, -1));
  EXPECT_EQ(program.add(steps::Pad{all(voxels(1)), 0.5}).output().type, VoxelType::Float32);
}

TEST_P(Programs, SumTheSameBitsHoweverTheVolumeIsCut) {
  Volume<float> input = random_volume<float>({131, 301, 9});
  for (float& voxel : input.voxels) voxel = 1e6F + voxel / 1000;
  Program program({input.box.size});
  program.add(steps::Normalize{});
  const auto whole = result_of<float>(program, input);
  const std::vector<double> sums = measured();
  for (const std::int64_t cap : {400 * kKiB, 900 * kKiB}) {
    EXPECT_TRUE(same_bits(result_of<float>(program, input, cap), whole));
    EXPECT_EQ(measured(), sums);
  }

  const auto count = static_cast<long double>(input.voxels.size());
  const long double mean = std::accumulate(input.voxels.begin(), input.voxels.end(), 0.0L) / count;
  long double squares = 0;
  for (const float voxel : input.voxels) squares += (voxel - mean) * (voxel - mean);
  EXPECT_NEAR(sums[0], double(mean), 1e-8);
  EXPECT_NEAR(sums[1], double(std::sqrt(squares / count)), 1e-9);
  EXPECT_NEAR(whole[{}], double((input[{}] - mean) / sums[1]), 1e-6);
}

TEST_P(Programs, HaveAPlanThatShowsWhereTheyAreSplit) {
  const auto input = random_volume<std::int16_t>({40, 30, 50});
  Program program({input.box.size, VoxelType::Int16});
  program.add(steps::Median{})
      .add(steps::Normalize{})
      .add(steps::Gaussian{Lengths{mm(0), mm(0), mm(2)}, {}, steps::Gaussian::Method::Recursive});
  const auto whole = result_of<float>(program, input, 9000 * kKiB);
  EXPECT_THAT(report.stages, ElementsAre(StartsWith("in one piece: median")));
  EXPECT_EQ(report.uploaded_bytes, input.view().bytes());
  EXPECT_TRUE(same_bits(result_of<float>(program, input, 150 * kKiB), whole));
  EXPECT_THAT(
      report.stages,
      ElementsAre(HasSubstr("slabs along z: median"),
                  "only measures: measure the mean and the deviation",
                  HasSubstr("slabs along z: standardise"),
                  HasSubstr("slabs along y: convert to float32; recursive Gaussian along z")));
}

TEST_P(Programs, MeasureEachFrameByItself) {
  const Volume<float> first = random_volume<float>({9, 8, 7}, 1);
  const Volume<float> second = random_volume<float>({9, 8, 7}, 2);
  Program program({first.box.size});
  program.add(steps::Clip{{}, {}, {{5, 95}}}).add(steps::Mean{}).add(kOtsu);
  Volume<std::uint8_t> outputs[] = {Volume<std::uint8_t>(first.box),
                                    Volume<std::uint8_t>(first.box)};
  const RunReport series =
      program.run_series({{first.view(), outputs[0].view()}, {second.view(), outputs[1].view()}},
                         {device(), 0, 0, {}});
  EXPECT_TRUE(same_bits(outputs[0], result_of<std::uint8_t>(program, first)));
  EXPECT_TRUE(same_bits(outputs[1], result_of<std::uint8_t>(program, second)));
  ASSERT_EQ(series.measurements.size(), 6);
  EXPECT_EQ(series.measurements[5].frame, 1);
  EXPECT_EQ(series.measurements[5].value, measured()[2]);
}

TEST_P(Programs, RefuseWhatCannotBeMeasured) {
  const auto expect_refusal = [&](const auto& step, float first, float rest, const char* cause) {
    Volume<float> input(Index3{5, 4, 3}, rest);
    input[{}] = first;
    EXPECT_THAT([&] { result_of<float>(Program({input.box.size}).add(step), input); },
                ThrowsMessage<UnfitData>(HasSubstr(cause)));
  };
  const Volume<std::uint8_t> empty(Index3{5, 4, 3}, 0);
  expect_refusal(steps::Normalize{}, NAN, 0.1F, "normalize: the image is constant");
  expect_refusal(kOtsu, 3, 3, "threshold: the image is constant");
  expect_refusal(steps::Normalize{steps::Normalize::Method::Range}, INFINITY, 1, "infinity");
  expect_refusal(steps::Clip{{}, {}, {{1, 99}}}, NAN, NAN, "every voxel is NaN");
  expect_refusal(steps::Clip{{}, {}, {{1, 99}}, SideImage{{empty.view()}}}, 1, 2,
                 "the mask is empty");
}

TEST_P(Programs, StayAsTheyWereWhenAStepIsRefused) {
  Program program({Index3{5, 4, 3}});
  EXPECT_THROW(program.add(steps::Crop{{}, {}, Index3{2, 0, 0}, Index3{4, 1, 1}}), UnfitData);
  EXPECT_THROW(program.add(steps::Threshold{2, 1}), InvalidArgument);
  EXPECT_TRUE(program.draft().steps().empty());
  EXPECT_THROW(result_of<float>(program, random_volume<float>({5, 4, 4})), InvalidArgument);
}

TEST(Program, HasNothingPendingBeforeARun) {
  const Program::Pending pending;
  EXPECT_TRUE(pending.measurements().empty());
  EXPECT_TRUE(pending.warnings().empty());
}

TEST(Program, RefusesMembersThatNoOptionCouldGive) {
  Program program({{16, 16, 16}, VoxelType::Float32});
  Volume<float> too_thin(Index3{16, 16, 4});
  steps::Wavelet two_bands{"haar", "LLA"};
  two_bands.other_parts = {{too_thin.view()}};
  EXPECT_THAT([&] { program.add(two_bands); },
              ThrowsMessage<InvalidArgument>(HasSubstr("a second output has")));

  steps::LaplacianOfGaussian laplacian{all(voxels(2))};
  laplacian.cutoff = -1;
  EXPECT_THAT([&] { program.add(laplacian); }, ThrowsMessage<InvalidArgument>(HasSubstr("cutoff")));
}

/// Each voxel's value tells its place, so any chain of moves can be checked against the geometry.
TEST_P(Programs, KeepEveryVoxelInItsPlaceThroughRandomChainsInSlabs) {
  const auto value_at = [](const PerAxis& place) {
    return static_cast<float>(1e5 + place[0] + 100 * place[1] + 1e4 * place[2]);
  };
  const auto place_of = [](const AffineMap& to_space, Index3 at) {
    return to_space({double(at.x), double(at.y), double(at.z)});
  };
  Volume<float> input(Index3{23, 17, 29});
  for_each_position(input.box, [&](Index3 at) { input[at] = value_at(place_of(kLps, at)); });
  const SideImage itself{{input.view()}, {kLps}, true};

  std::mt19937 random(12);
  const auto up_to = [&](std::int64_t most) {
    return static_cast<std::int64_t>(random() % (most + 1));
  };
  for (int trial = 0; trial < 60; ++trial) {
    Program program({input.box.size, VoxelType::Float32, kLps});
    program.add(steps::Crop{{}, {}, Index3{up_to(3), up_to(3), up_to(3)}, Index3{16, 13, 20}});
    for (int i = 0; i < 3; ++i) {
      program.add(steps::Reorient{std::array{"RAS", "PIL", "SLA", "LPI", "ARS", "IAR"}[up_to(5)]});
      if (up_to(1) == 1)
        program.add(steps::Pad{{voxels(double(up_to(2))), voxels(1), mm(double(up_to(4)))}});
    }
    Program with_sides = program;
    with_sides.add(steps::Multiply{0.0}).add(steps::Add{itself});
    const auto moved = result_of<float>(program, input);
    const auto matched = result_of<float>(with_sides, input, 24 * kKiB);
    EXPECT_TRUE(same_bits(result_of<float>(program, input, 12 * kKiB), moved));

    const AffineMap to_input = kLps.inverse().after(program.output().to_space);
    std::int64_t kept = 0;
    for_each_position(moved.box, [&](Index3 at) {
      const auto [x, y, z] = place_of(to_input, at);
      const Index3 from{std::llround(x), std::llround(y), std::llround(z)};
      const float expected = input.box.contains({from, {1, 1, 1}}) ? input[from] : 0;
      ASSERT_EQ(matched[at], expected);
      ASSERT_TRUE(moved[at] == 0 || moved[at] == expected);
      kept += moved[at] != 0;
    });
    EXPECT_EQ(kept, 16 * 13 * 20);
  }
}

TEST_P(Programs, GiveTheBitsOfTheirStepsOneByOne) {
  const auto input = random_volume<float>({19, 14, 41});
  const auto side = random_volume<float>(input.box.size, 2);
  const SideImage operand{{side.view()}, {kLps}, true};
  const steps::Mean wrapped{all(voxels(1)), Boundary::Wrap};
  const std::vector<std::function<void(Program&)>> choices = {
      [&](Program& p) { p.add(wrapped); },
      [&](Program& p) { p.add(steps::Subtract{operand}); },
      [&](Program& p) {
        p.add(steps::Gaussian{all(mm(1.5)), {}, {}, Boundary::Wrap, operand});
      },
      [](Program& p) {
        p.add(steps::Gaussian{all(mm(3)), {}, steps::Gaussian::Method::Recursive});
      },
      [](Program& p) { p.add(steps::Median{}); },
      [](Program& p) {
        p.add(steps::Clip{{}, {}, {{10, 90}}});
      },
      [](Program& p) { p.add(steps::Normalize{}); },
      [](Program& p) { p.add(steps::Reorient{"RSP"}); },
      [](Program& p) { p.add(steps::Reorient{"LAI"}); },
      [](Program& p) {
        p.add(steps::Pad{all(voxels(2)), {}, Boundary::Wrap});
      },
      [](Program& p) {
        p.add(steps::Pad{all(voxels(3)), {}, Boundary::Mirror});
      },
      [](Program& p) {
        p.add(steps::Crop{{}, {}, Index3{1, 1, 2}, p.output().size - Index3{2, 1, 3}});
      },
  };
  std::mt19937 random(5);
  for (int trial = 0; trial < 150; ++trial) {
    Program chain({input.box.size, VoxelType::Float32, kLps});
    Volume<float> expected = input;
    for (int i = 0; i < 4; ++i) {
      const auto& add = choices[random() % choices.size()];
      Program single(chain.output());
      add(single);
      add(chain);
      expected = result_of<float>(single, expected);
    }
    EXPECT_TRUE(same_bits(result_of<float>(chain, input), expected))
        << ::testing::PrintToString(report.stages);
    EXPECT_TRUE(same_bits(result_of<float>(chain, input, 300 * kKiB), expected))
        << ::testing::PrintToString(report.stages);
  }
}

VOLFILT_ON_EACH_DEVICE(Programs);

}  // namespace
}  // namespace volfilt::test
