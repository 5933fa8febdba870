// Resampling from file to file: grids, transforms and headers.

#include <cmath>
#include <set>

#include "cli/fixtures.h"
#include "io/nifti/header.h"
#include "volfilt/detail/path.h"

namespace volfilt::test {
namespace {

using ::testing::Each;
using ::testing::HasSubstr;
using ::testing::Not;

double ramp(const PerAxis& place) {
  return place[0] + 5 * place[1] - 3 * place[2];
}

Numbers ramp_on(const io::VolumeInfo& info) {
  Numbers values;
  for_each_position({{}, info.size},
                    [&](Index3 at) { values.push_back(ramp(info.affine(detail::point_at(at)))); });
  return values;
}

/// Each voxel holds the ramp at `moved(its place)`, or `fill` if that is beyond the input's faces.
template <class Moved>
void expect_ramp(const Loaded& output, const io::VolumeInfo& input, const Moved& moved,
                 double fill = 0) {
  auto value = output.values.begin();
  int compared = 0;
  for_each_position({{}, output.info.size}, [&](Index3 at) {
    const PerAxis place = moved(output.info.affine(detail::point_at(at)));
    const PerAxis index = input.affine.inverse()(place);
    double beyond = -1;  // The outermost centres.
    for (int axis = 0; axis < 3; ++axis)
      beyond = std::max({beyond, -index[axis], index[axis] + 1 - double(input.size[axis])});
    if (beyond < 1e-4 || beyond > 0.501) {
      EXPECT_NEAR(*value, beyond > 0.5 ? fill : ramp(place), 2e-4) << to_string(at);
    }
    compared += beyond < 1e-4;
    ++value;
  });
  EXPECT_GT(compared, 20);
}

const io::VolumeInfo kAxial =
    on_grid({20, 12, 10}, {{{{-1, 0, 0}, {0, -2, 0}, {0, 0, 3}}}, {9, 11, -14}});
const io::VolumeInfo kOblique =
    on_grid({17, 13, 9}, {{{{0.8, -0.9, 0}, {0.6, 1.2, 0}, {0, 0, 2.5}}}, {-1, -12, -10}});
const io::VolumeInfo kLeftHandedAndSheared =
    on_grid({11, 14, 15}, {{{{0, 0.2, -1.3}, {1.5, 0, 0}, {0.4, 1.1, 0}}}, {8, -7, -9}});

std::string affine_file(const std::string& parameters) {
  return "#Insight Transform File V1.0\n#Transform 0\nTransform: AffineTransform_double_3_3\n"
         "Parameters: " +
         parameters + "\nFixedParameters: 0 0 0\n";
}

TEST_P(Steps, ARampStaysInItsPlaceOnAnyGrid) {
  const auto unmoved = [](const PerAxis& place) { return place; };
  for (const io::VolumeInfo& input : {kAxial, kOblique, kLeftHandedAndSheared}) {
    for (const char* step :
         {"resample --spacing 0.7", "resample --spacing 2,1vox,3.1", "resample --size 9,30,8"})
      expect_ramp(filtered(input, ramp_on(input), step), input, unmoved);
    for (const io::VolumeInfo& other : {kAxial, kOblique, kLeftHandedAndSheared}) {
      save(folder.path("other.mha"), other, ramp_on(other));
      const Loaded output = filtered("in.nii.gz", "resample --like other.mha --fill -1000");
      EXPECT_EQ(output.info.size, other.size);
      expect_ramp(output, input, unmoved, -1000);
      expect_ramp(
          filtered("in.nii.gz", "resample --like other.mha crop --start 2,1,1 --size 8,9,7"), input,
          unmoved);
    }
  }
}

TEST_P(Steps, ASpacingIsExactAndASliceStaysOne) {
  const Loaded output =
      filtered(grid({25, 4, 1}, {0.1, 0.1, 5}), Numbers(100, 3), "resample --spacing 0.01");
  EXPECT_EQ(output.info.size, (Index3{250, 40, 1}));
  EXPECT_EQ(output.info.affine.spacing(), (Spacing{0.01F, 0.01F, 5}));
  EXPECT_THAT(output.values, Each(3));
  EXPECT_EQ(filtered("in.nii.gz", "resample --size 7,9").info.size, (Index3{7, 9, 1}));
}

TEST_P(Steps, ItsOwnObliqueGridFromAnotherFileIsACopy) {
  const Numbers noise = as_float64(random_volume<float>(kOblique.size).view()).voxels;
  save(folder.path("same.mha"), kOblique, noise);
  EXPECT_EQ(filtered(kOblique, noise, "resample --like same.mha --interpolation cubic").values,
            noise);
}

TEST_P(Steps, TransformsApplyInOrderAndInLps) {
  folder.write("shift.tfm", affine_file("1 0 0 0 1 0 0 0 1 2 -1 0.5"));
  folder.write("turn.txt", affine_file("0 -1 0 1 0 0 0 0 1 0 0 0"));
  save(folder.path("fixed.nii"), kOblique, ramp_on(kOblique));
  const auto shifted = [](const PerAxis& p) { return PerAxis{p[0] - 2, p[1] + 1, p[2] + 0.5}; };
  const auto turned = [](const PerAxis& p) { return PerAxis{-p[1], p[0], p[2]}; };
  expect_ramp(filtered(kAxial, ramp_on(kAxial),
                       "resample --like fixed.nii --transform shift.tfm --transform turn.txt"),
              kAxial, [&](const PerAxis& p) { return turned(shifted(p)); });
  expect_ramp(filtered("in.nii.gz", "resample --transform inverse:turn.txt --transform shift.tfm"),
              kAxial, [&](const PerAxis& p) { return shifted(turned(turned(turned(p)))); });
}

TEST_P(Steps, AFieldOnTheFixedGridFillsWithAir) {
  std::string field =
      "NDims = 3\nDimSize = 3 3 3\nElementSpacing = 12 12 12\nOffset = -12 -12 -12\n"
      "TransformMatrix = 1 0 0 0 1 0 0 0 1\nElementNumberOfChannels = 3\n"
      "ElementType = MET_FLOAT\nBinaryData = False\nElementDataFile = LOCAL\n";
  for (int i = 0; i < 27; ++i) field += "3 -1 2\n";
  folder.write("field.mha", field);
  save(folder.path("fixed.nii"), kOblique, ramp_on(kOblique));
  const auto moved = [](const PerAxis& p) { return PerAxis{p[0] - 3, p[1] + 1, p[2] + 2}; };
  for (const std::string step : {"warp --field", "resample --transform"}) {
    const Loaded output =
        filtered(kAxial, ramp_on(kAxial), step + " field.mha --like fixed.nii --fill -1000");
    EXPECT_EQ(output.info.size, kOblique.size);
    EXPECT_THAT(output.values, ::testing::Contains(-1000));
    expect_ramp(output, kAxial, moved, -1000);
  }
  EXPECT_EQ(filtered("in.nii.gz", "resample --like field.mha").info.size, (Index3{3, 3, 3}));
}

TEST_P(Steps, KnownLabelsStayLabelsInTheSpaceOfTheReference) {
  io::nifti::Header header;
  header.dim = {4, 8, 4, 4, 2, 1, 1, 1};
  header.set_voxel_type(VoxelType::UInt8);
  header.intent_code = 1002;
  header.pixdim[4] = 2.5;
  header.qform_code = header.slice_code = 1;
  std::string voxels;
  for (int i = 0; i < 256; ++i) voxels += i % 8 < 3 ? '\2' : '\4';
  folder.write("labels.nii", encode(header) + voxels);

  header.dim = {3, 9, 4, 4, 1, 1, 1, 1};
  header.intent_code = header.qform_code = 0;
  header.sform_code = 4;
  header.pixdim = {1, 0.75, 1, 1, 0, 0, 0, 0};
  header.srow = {0.75, 0, 0, 0.25, 0, 1, 0, 0, 0, 0, 1, 0};
  folder.write("template.nii", encode(header) + std::string(144, '\0'));

  const Loaded output = filtered("labels.nii", "resample --like template.nii");
  EXPECT_EQ(std::set(output.values.begin(), output.values.end()), (std::set{2.0, 4.0}));
  EXPECT_EQ(output.info.type, VoxelType::UInt8);
  EXPECT_TRUE(output.info.holds_labels);
  EXPECT_EQ(output.info.frames, 2);
  EXPECT_EQ(output.info.frame_interval, 2.5);
  const io::nifti::Header& written = *output.info.nifti_header;
  EXPECT_EQ(std::tie(written.sform_code, written.qform_code, written.srow),
            std::tie(header.sform_code, header.qform_code, header.srow));
  EXPECT_EQ(written.slice_code, 0);
  EXPECT_THAT(outcome.err, Not(HasSubstr("warning")));
  folder.write("turn.txt", affine_file("1 0 0 0 0 -1 0 1 0 0 0 0"));
  EXPECT_EQ(filtered("labels.nii", "resample --transform turn.txt").info.nifti_header->slice_code,
            0);
  filtered("labels.nii", "resample --spacing 0.4 --interpolation cubic");
  EXPECT_THAT(outcome.err, HasSubstr("the values are labels"));
}

TEST_F(CommandLine, WhatAHeaderCannotSayOfANewGridGetsAWarning) {
  io::VolumeInfo unoriented = on_grid({24, 6, 6}, {});
  unoriented.oriented = false;
  save(folder.path("bare.nii"), unoriented, ramp_on(unoriented));
  EXPECT_THAT(call("bare.nii -o coarse.nii resample --spacing 2").err,
              HasSubstr("a .mha keeps it"));
  ASSERT_EQ(call("bare.nii -o coarse.mha resample --spacing 2").status, 0);
  ASSERT_EQ(call("coarse.mha -o back.nii resample --like bare.nii").status, 0);
  EXPECT_EQ(load(folder.path("back.nii")).values[(2 * 6 + 2) * 24 + 10], ramp({10, 2, 2}));

  save(folder.path("sheared.nii"), kLeftHandedAndSheared, ramp_on(kLeftHandedAndSheared));
  EXPECT_THAT(call("in.nii -o out.nii resample --like sheared.nii").err,
              HasSubstr("ITK may refuse"));
}

TEST_F(CommandLine, ResamplingRefusesBadInputAtOnce) {
  folder.write("flat.tfm", affine_file("1 2 3 2 4 6 0 0 1 0 0 0"));
  folder.write("far.tfm", affine_file("1 0 0 0 1 0 0 0 1 900 0 0"));
  folder.write("odd.tfm",
               "#Insight Transform File V1.0\nTransform: OddTransform_double_3_3\nParameters: "
               "1\nFixedParameters:\n");
  const std::string start = "in.nii -o out.nii resample ";
  expect_failure(2, start + "--spacing 1,0,1", "'0' is not a spacing above 0");
  expect_failure(2, start + "--spacing 1 --size 4", "only one of --spacing, --size and --like");
  expect_failure(2, start + "--like out.nii", "would replace out.nii");
  expect_failure(2, start + "--size 4,4", "give one value, or three");
  expect_failure(1, start + "--size 100000", "cannot allocate");
  expect_failure(1, start + "--transform flat.tfm", "flat.tfm: the transform is singular");
  expect_failure(1, start + "--transform odd.tfm", "OddTransform");
  expect_failure(1, start + "--transform in.nii", "a displacement field has 3");
  EXPECT_THAT(call(start + "--transform far.tfm").err, HasSubstr("does not overlap the image"));
}

}  // namespace
}  // namespace volfilt::test
