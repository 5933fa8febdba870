// The steps for masks and labels, from file to file.

#include "cli/fixtures.h"

namespace volfilt::test {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

TEST_P(Steps, LabelsStayIntegersThroughCleaning) {
  // clang-format off
  const Numbers organs = {0, 0, 0, 0, 0, 0, 0, 0, 0,
                          0, 2, 2, 2, 0, 0, 0, 4, 0,
                          0, 2, 0, 2, 0, 0, 0, 0, 0,
                          0, 2, 2, 2, 0, 0, 2, 0, 0};
  const Numbers cleaned = {0, 0, 0, 0, 0, 0, 0, 0, 0,
                           9, 9, 9, 9, 9, 0, 0, 0, 0,
                           9, 9, 9, 9, 9, 0, 0, 0, 0,
                           9, 9, 9, 9, 9, 0, 0, 0, 0};
  // clang-format on
  for (const auto& [stored, written] :
       {std::pair{VoxelType::UInt8, VoxelType::UInt8}, {VoxelType::Float32, VoxelType::Int32}}) {
    io::VolumeInfo info = grid({9, 4, 1}, {1, 2, 3});
    info.type = stored;
    const Loaded output = filtered(
        info, organs,
        "keep-largest fill-holes remove-small --volume 7 margin --by 1.5mm relabel --map 2:9");
    EXPECT_EQ(output.values, cleaned);
    EXPECT_EQ(output.info.type, written);
  }
}

TEST_P(Steps, ADistanceIsInMillimetresAndComponentsOutgrowAByte) {
  io::VolumeInfo info = grid({4, 1, 1}, {1.5, 1, 1});
  info.type = VoxelType::UInt8;
  const Loaded distance = filtered(info, {0, 0, 1, 1}, "distance --signed");
  EXPECT_THAT(distance.values, ElementsAre(3, 1.5, -1.5, -3));
  EXPECT_EQ(distance.info.type, VoxelType::Float32);

  info.size.x = 516;
  Numbers dots(516);
  for (std::size_t i = 1; i < dots.size(); i += 2) dots[i] = 1;
  EXPECT_EQ(filtered(info, dots, "components").values.back(), 258);
}

TEST_F(CommandLine, RefusesWhatIsNoLabel) {
  save(folder.path("soft.nii"), grid({2, 1, 1}), {1, 0.5});
  expect_failure(1, "soft.nii -o out.nii keep-largest", "labels are whole numbers");
  expect_failure(2, "in.nii -o out.nii relabel --map 1:2,1:3", "label 1 has two new values");
  expect_failure(2, "in.nii -o out.nii relabel --keep 1.5", "'1.5' is not a label");
  expect_failure(2, "in.nii -o out.nii fill-holes --per-slice t", "use x, y or z");

  io::VolumeInfo sheared = grid({2, 2, 1});
  sheared.affine.rows[0][1] = 0.3;
  save(folder.path("sheared.mha"), sheared, {1, 0, 0, 0});
  EXPECT_THAT(call("sheared.mha -o out.mha distance").err, HasSubstr("the grid is sheared"));
  EXPECT_THAT(call("sheared.mha -o wide.mha margin --by 0vox,3mm,3mm").err,
              HasSubstr("the grid is sheared"));
}

}  // namespace
}  // namespace volfilt::test
