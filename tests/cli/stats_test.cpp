// What the program tells of labels: `stats`, and their colours in a preview.

#include <png.h>

#include <cmath>
#include <set>

#include "cli/fixtures.h"

namespace volfilt::test {
namespace {

using ::testing::HasSubstr;
using ::testing::StartsWith;

class Stats : public CommandLine {
 protected:
  Stats() {
    save(folder.path("ct.nii"), row(), {1, 4, 9, NAN});
    save(folder.path("organs.nii"), row(), {-2, -2, 0, 2000000});
  }

  static io::VolumeInfo row(std::int64_t frames = 1) {
    io::VolumeInfo info = grid({4, 1, 1}, {2, 1, 1}, frames);
    info.type = VoxelType::Float32;
    info.affine = {{{{2, 0, 0}, {0, 1, 0}, {0, 0, 1}}}, {10, 20, 30}};
    return info;
  }
};

TEST_F(Stats, PrintsEachFormat) {
  EXPECT_EQ(
      call("stats ct.nii --labels organs.nii --json").out,
      "[\n  "
      R"({"label": -2, "voxels": 2, "volume": 4, "mean": 2.5, "sd": 1.5, "min": 1, "max": 4, )"
      R"("median": 2.5, "centroid": [11, 20, 30], "bounds": [[0, 0, 0], [1, 0, 0]]},)"
      "\n  "
      R"({"label": 2000000, "voxels": 1, "volume": 2, "mean": null, "sd": null, "min": null, )"
      R"("max": null, "median": null, "centroid": [16, 20, 30], )"
      R"("bounds": [[3, 0, 0], [3, 0, 0]]})"
      "\n]\n");
  EXPECT_EQ(call("stats --csv --threads 1 --device cpu --labels organs.nii ct.nii").out,
            "label,voxels,volume,mean,sd,min,max,median,centroid_r,centroid_a,centroid_s,"
            "first_x,first_y,first_z,last_x,last_y,last_z\n"
            "-2,2,4,2.5,1.5,1,4,2.5,11,20,30,0,0,0,1,0,0\n"
            "2000000,1,2,,,,,,16,20,30,3,0,0,3,0,0\n");
  EXPECT_EQ(call("stats ct.nii").out,
            "label  voxels  volume     mean       sd  min  max  median  centroid  first   last\n"
            "    -       4       8  4.66667  3.29983    1    9       4  13,20,30  0,0,0  3,0,0\n");
}

TEST_F(Stats, MatchesLabelsThroughTheirGeometry) {
  io::VolumeInfo flipped = row();
  flipped.size.x = 2;
  flipped.affine.rows[0][0] = -2;
  flipped.affine.shift[0] = 14;
  save(folder.path("part.nii"), flipped, {5, 6});
  EXPECT_THAT(call("stats ct.nii --labels part.nii --csv").out,
              HasSubstr("\n5,1,2,9,0,9,9,9,14,20,30,2,0,0,2,0,0\n6,1,2,4,"));

  flipped.affine.shift[0] = 15;
  save(folder.path("part.nii"), flipped, {5, 6});
  expect_failure(1, "stats ct.nii --labels part.nii", "on another grid");
}

TEST_F(Stats, MeasuresEachFrameOfASeries) {
  save(folder.path("bold.nii"), row(2), {1, 1, 0, 2, 3, 3, 0, 4});
  const std::string csv = call("stats bold.nii --labels organs.nii --csv").out;
  EXPECT_THAT(csv, StartsWith("frame,label,"));
  EXPECT_THAT(csv, HasSubstr("\n0,-2,2,4,1,"));
  EXPECT_THAT(csv, HasSubstr("\n1,-2,2,4,3,"));
  expect_failure(1, "stats ct.nii --labels bold.nii", "has one frame");
}

TEST_F(Stats, EmptyLabelsGiveAnEmptyList) {
  save(folder.path("none.nii"), row(), {0, 0, 0, 0});
  const Outcome outcome = call("stats ct.nii --labels none.nii --json");
  EXPECT_EQ(outcome.out, "[]\n");
  EXPECT_THAT(outcome.err, HasSubstr("every label within the image is 0"));
}

TEST_F(Stats, RefusesWhatMakesNoSense) {
  expect_failure(1, "stats organs.nii --labels ct.nii", "ct.nii: labels are whole numbers");
  expect_failure(2, "stats", "stats takes images");
  expect_failure(2, "stats ct.nii --json --csv", "not both");
  expect_failure(2, "stats ct.nii -o table.csv", "unknown option -o");
}

TEST_F(Stats, AnInputMayHaveItsName) {
  folder.write("stats/IM1", "no slice");
  expect_failure(1, "stats -o out.nii median", "error: stats");
  EXPECT_EQ(call("stats ct.nii").status, 0);
  EXPECT_THAT(call("stats --help").out, HasSubstr("--labels FILE"));
}

TEST_F(Stats, APreviewGivesEachLabelAColourAndMixesNone) {
  Numbers stripes;
  for (int i = 0; i < 1000 * 30; ++i) stripes.push_back(i % 1000 / 7 % 6);
  save(folder.path("stripes.nii"), grid({1000, 30, 1}), stripes);
  ASSERT_EQ(call("stripes.nii -o out.nii --preview p.png relabel --map 5:9").status, 0);

  png_image image = {};
  image.version = PNG_IMAGE_VERSION;
  ASSERT_TRUE(png_image_begin_read_from_file(&image, folder.path("p.png").c_str()));
  image.format = PNG_FORMAT_RGBA;
  std::vector<std::uint32_t> pixels(std::size_t{image.width} * image.height);
  ASSERT_TRUE(png_image_finish_read(&image, nullptr, pixels.data(), 0, nullptr));
  // Six labels, and the black, white and amber round them.
  EXPECT_EQ(std::set(pixels.begin(), pixels.end()).size(), 9U);
}

}  // namespace
}  // namespace volfilt::test
