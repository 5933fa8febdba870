// The steps that change the grid or the type, from file to file, and every example of the help.

#include <cmath>
#include <numeric>

#include "cli/fixtures.h"
#include "volfilt/detail/catalogue.h"
#include "volfilt/detail/strings.h"

namespace volfilt::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

template <class Function>
Numbers at_each_place(const io::VolumeInfo& info, const Function& function) {
  Numbers values;
  for_each_position({{}, info.size}, [&](Index3 at) {
    values.push_back(function(info.affine({double(at.x), double(at.y), double(at.z)})));
  });
  return values;
}

double place_code(const PerAxis& place) {
  return place[0] + 50 * place[1] + 2000 * place[2];
}

double in_box(const PerAxis& place) {
  return std::abs(place[0] + 8) < 2.1 && std::abs(place[1] + 10) < 4.1 &&
         std::abs(place[2] - 15) < 3.1;
}

const io::VolumeInfo kScan = on_grid({20, 12, 10}, {{{{-1, 0, 0}, {0, -2, 0}, {0, 0, 3}}}});

TEST_P(Steps, AMaskOnTheSameLatticeWorksWhateverItsLayout) {
  const std::vector<io::VolumeInfo> masks = {
      kScan,
      on_grid({30, 14, 16}, {{{{1, 0, 0}, {0, 2, 0}, {0, 0, -3}}}, {-25, -24, 33}}),
      on_grid({3, 5, 5}, {{{{0, 0, 1}, {0, -2, 0}, {3, 0, 0}}}, {-10, -6, 12}}),
  };
  Numbers blurred;
  for (const io::VolumeInfo& mask : masks) {
    save(folder.path("body.mha"), mask, at_each_place(mask, in_box));
    const Loaded cropped = filtered(
        kScan, at_each_place(kScan, place_code),
        "reorient --to RAS crop --mask body.mha --margin 2.5mm apply-mask --mask body.mha");
    EXPECT_EQ(cropped.info.size, (Index3{5 + 6, 5 + 4, 3 + 2}));
    EXPECT_EQ(cropped.info.affine.orientation(), "RAS");
    EXPECT_EQ(cropped.values, at_each_place(cropped.info, [](const PerAxis& place) {
                return in_box(place) * place_code(place);
              }));
    const Numbers values = filtered("in.nii.gz", "gaussian --sigma 2 --mask body.mha").values;
    EXPECT_EQ(values, blurred.empty() ? blurred = values : blurred);
  }
}

TEST_P(Steps, AWholeJobSaysItsPlanAndWhatItMeasured) {
  save(folder.path("body.nii.gz"), kScan, at_each_place(kScan, in_box));
  const Numbers values = filtered(kScan, at_each_place(kScan, place_code),
                                  "reorient --to RAS crop --mask body.nii.gz --margin 10mm clip "
                                  "--percentiles 0.5,99.5 normalize")
                             .values;
  EXPECT_NEAR(std::accumulate(values.begin(), values.end(), 0.0), 0, 1e-3);
  EXPECT_NEAR(std::inner_product(values.begin(), values.end(), values.begin(), 0.0),
              double(values.size()), 1e-2);
  for (const char* line : {"stage 1, ", "clip: percentile 99.5 = ", "normalize: sd = "})
    EXPECT_THAT(outcome.err, HasSubstr(line));
}

TEST_P(Steps, TheDefaultTypeHoldsTheResult) {
  io::VolumeInfo ct = grid({3, 1, 1});
  ct.type = ct.stored_type = VoxelType::Int16;
  const auto expect = [&](const char* steps, VoxelType type, const Numbers& values) {
    const Loaded output = filtered(ct, {-1000, 40, 30000}, steps);
    EXPECT_EQ(output.info.stored_type, type) << steps;
    EXPECT_EQ(output.values, values) << steps;
  };
  expect("threshold --min 40 --max 29999.999", VoxelType::UInt8, {0, 1, 0});
  expect("threshold --max -1000 dilate", VoxelType::UInt8, {1, 1, 0});
  expect("clip --min -100", VoxelType::Int16, {-100, 40, 30000});
  expect("clip --max 0.5", VoxelType::Float32, {-1000, 0.5, 0.5});
  expect("multiply --with 2", VoxelType::Float32, {-2000, 80, 60000});
  expect("subtract --with in.nii.gz", VoxelType::Float32, {0, 0, 0});
  expect("pad --by 1 --fill -1024", VoxelType::Int16, {-1024, -1000, 40, 30000, -1024});
  expect("crop --start 1,0,0 --size 1,1,1 pad --by 1,0,0 --fill 40000", VoxelType::Float32,
         {40000, 40, 40000});
}

TEST_P(Steps, EachFrameIsMeasuredByItself) {
  EXPECT_THAT(filtered(grid({2, 1, 1}, {1, 1, 1}, 2), {1, 3, 50, 10}, "normalize").values,
              ElementsAre(-1, 1, 1, -1));
  EXPECT_THAT(outcome.err, HasSubstr("normalize, frame 1: mean = 30"));
}

TEST_F(CommandLine, RefusesWhatTheNewStepsCannotDo) {
  const std::vector<std::pair<std::string, std::string>> wrong = {
      {"threshold", "--min, --max or both, or else --otsu"},
      {"threshold --min 3 --max 2", "--min is 3"},
      {"clip --percentiles 99,1", "two percentiles"},
      {"clip --min 0 --mask in.nii", "needs --percentiles"},
      {"divide --with 0", "--with is 0"},
      {"add --with 1,5", "not a finite number"},
      {"crop --start 0,0,0", "--start and --size"},
      {"crop --start 0,0 --size 1,1,1", "has 2 values"},
      {"pad --by 1 --fill 1 --boundary wrap", "not both"},
      {"reorient --to RAL", "no orientation"},
  };
  for (const auto& [steps, cause] : wrong) expect_failure(2, "none.nii -o out.nii " + steps, cause);
  expect_failure(1, "in.nii -o out.nii crop --start 1,0,0 --size 4,1,1", "outside the volume");
  expect_failure(1, "in.nii -o out.nii reorient", "orientation is not known");
  expect_failure(1, "in.nii -o out.nii multiply --with 0 normalize", "the image is constant");
  expect_failure(1, "in.nii -o out.nii pad --by 100000", "memory");
  expect_failure(2, "in.nii -o out.nii add --with out.nii", "would replace out.nii");
}

TEST_F(CommandLine, AFolderWithAStepsNameDoesNotHideTheStep) {
  folder.write("normalize/note", "");
  EXPECT_EQ(call("in.nii -o out.nii normalize").status, 0);
  EXPECT_EQ(call("in.nii -o out.nii normalize median").status, 0);
  EXPECT_EQ(call("in.nii -o {name}_z.nii normalize median").status, 0);
  EXPECT_EQ(load(folder.path("in_z.nii")).values, load(folder.path("out.nii")).values);
}

TEST_F(CommandLine, AMaskDoesNotDependOnTheTypeThatStoresIt) {
  NiftiSample tenths;
  tenths.set<std::int16_t>(40, {3, 2, 1, 1}).set<std::int16_t>(70, {4, 16}).set<float>(112, {0.1});
  folder.write("tenths.nii", tenths.header + bytes_of<std::int16_t>({10, 11}, false));
  for (const std::string type : {"uint8", "int32", "float64"}) {
    ASSERT_EQ(call("tenths.nii -o out.nii threshold --max 1 --type " + type).status, 0);
    EXPECT_THAT(load(folder.path("out.nii")).values, ElementsAre(1, 0)) << type;
  }
}

TEST_F(CommandLine, NewValuesLoseAStatisticalIntent) {
  constexpr char kZScore = 5;
  std::string scores = folder.read("in.nii");
  scores[68] = kZScore;
  folder.write("z.nii", scores);
  for (const auto& [step, intent] :
       {std::pair{"pad --by 1", kZScore}, {"threshold --min 3", 0}, {"multiply --with 2", 0}}) {
    ASSERT_EQ(call(std::string("z.nii -o out.nii ") + step).status, 0);
    EXPECT_EQ(folder.read("out.nii")[68], intent) << step;
  }
}

TEST_F(CommandLine, ReorientingKeepsVoxelsInPlaceWhereAQuaternionCannot) {
  NiftiSample tilted;
  tilted.set<std::int16_t>(40, {3, 512, 512, 2}).set<std::int16_t>(70, {2, 8});
  tilted.qform(1, {0, 0, 2.2e-4, 0, 0, 0});
  folder.write("q.nii", tilted.header + std::string(std::size_t{512} * 512 * 2, '\1'));
  ASSERT_EQ(call("q.nii -o lps.nii reorient --to LPS").status, 0);
  EXPECT_EQ(call("lps.nii -o out.nii apply-mask --mask q.nii").status, 0);
}

TEST_F(CommandLine, RunsEveryExampleOfTheHelp) {
  for (const detail::Listing& listing : detail::catalogue()) {
    for (const std::string& example : listing.examples) {
      EXPECT_THAT(call(listing.name + " --help").out, HasSubstr(example));
      std::string_view option;
      for (const std::string_view word : detail::words_of(example)) {
        const bool is_file =
            word.find(".nii") != std::string::npos || word.find(".mha") != std::string::npos;
        const std::string path = folder.path(std::string(word));
        if (option == "--transform" && !is_file) {
          folder.write(std::string(word),
                       "#Insight Transform File V1.0\nTransform: TranslationTransform_double_3_3\n"
                       "Parameters: 1 2 3\nFixedParameters:\n");
        } else if (option == "--field" || option == "--transform") {
          NiftiSample field;
          field.set<std::int16_t>(40, {5, 2, 2, 2, 1, 3}).set<std::int16_t>(68, {1007});
          folder.write(std::string(word),
                       path.back() == 'a'
                           ? "NDims = 3\nDimSize = 1 1 1\nElementNumberOfChannels = 3\nElementType "
                             "= MET_UCHAR\nElementDataFile = LOCAL\n\1\2\3"
                           : field.bytes());
        } else if (is_file && option == "--kernel") {
          save(path, grid({3, 1, 1}), {1, 2, 1});
        } else if (is_file && option != "-o") {
          save(path, kScan, at_each_place(kScan, place_code));
        }
        option = word;
      }
      const Outcome outcome = call(example);
      EXPECT_EQ(outcome.status, 0) << example << ": " << outcome.err;
    }
  }
}

}  // namespace
}  // namespace volfilt::test
