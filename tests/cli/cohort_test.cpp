// Inputs that each have files of their own.

#include <cmath>
#include <cstdlib>
#include <filesystem>

#include "cli/fixtures.h"
#include "volfilt/detail/catalogue.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;
using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::StartsWith;

class Cohort : public CommandLine {
 protected:
  Cohort() {
    for (const int subject : {1, 2, 3}) {
      const std::string start = "s" + std::to_string(subject) + "/anat/a_b_";
      make(start + "T1w.nii.gz", {10.0 * subject, 20, 30});
      make(start + "mask.nii.gz", {subject == 1 ? 1.0 : 0, subject == 2 ? 1.0 : 0, 1});
    }
  }

  void make(const std::string& name, const Numbers& row, Spacing spacing = {1, 1, 1}) const {
    fs::create_directories(fs::path(folder.path(name)).parent_path());
    save(folder.path(name), grid({static_cast<std::int64_t>(row.size()), 1, 1}, spacing), row);
  }

  const std::string kInputs =
      "s1/anat/a_b_T1w.nii.gz s2/anat/a_b_T1w.nii.gz s3/anat/a_b_T1w.nii.gz";
  const std::string kMasked =
      kInputs + " -o out/{dir}/{stem}_clean.nrrd apply-mask --mask {dir}/{stem}_mask.nii.gz";
};

TEST_F(Cohort, EachInputGetsItsOwnMaskAndFolder) {
  EXPECT_EQ(call(kMasked + " --preview pictures/{dir}/a.png").err, "volfilt: 3 of 3 written\n");
  EXPECT_THAT(load(folder.path("out/s1/anat/a_b_clean.nrrd")).values, ElementsAre(10, 0, 30));
  EXPECT_THAT(load(folder.path("out/s2/anat/a_b_clean.nrrd")).values, ElementsAre(0, 20, 30));
  EXPECT_TRUE(fs::exists(folder.path("pictures/s3/anat/a.png")));
}

TEST_F(Cohort, AnInputFromAboveStaysWithinTheOutputsFolder) {
  const std::string here = fs::path(folder.path("in.nii")).parent_path().filename();
  EXPECT_EQ(call("../" + here + "/in.nii -o out/{dir}/{name}.nii median").err, "");
  EXPECT_TRUE(fs::exists(folder.path("out/" + here + "/in.nii")));
  expect_failure(2, "in.nii -o out.nii apply-mask --mask {dir}/{sub}.nii",
                 "unknown placeholder '{sub}'");
}

TEST_F(Cohort, SharedAndOwnTransformsKeepTheirOrder) {
  const auto transform = [&](const std::string& name, const std::string& scale,
                             const std::string& shift) {
    folder.write(
        name, "#Insight Transform File V1.0\nTransform: AffineTransform_double_3_3\nParameters: " +
                  scale + " 0 0 0 1 0 0 0 1 " + shift + " 0 0\nFixedParameters: 0 0 0\n");
  };
  transform("all.tfm", "2", "0");
  transform("s1/anat/own.tfm", "1", "-1");
  const auto moved = [&](const std::string& own) {
    EXPECT_EQ(call("s1/anat/a_b_T1w.nii.gz -o out.nii resample --transform " + own +
                   " --transform all.tfm")
                  .status,
              0);
    return load(folder.path("out.nii")).values;
  };
  EXPECT_EQ(moved("{dir}/own.tfm"), moved("s1/anat/own.tfm"));
}

TEST_F(Cohort, AllFaultsOfItsFilesAreToldBeforeAnyWork) {
  fs::remove(folder.path("s2/anat/a_b_mask.nii.gz"));
  make("s3/anat/a_b_mask.nii.gz", {1, 1}, {2, 1, 1});
  for (const std::string& command :
       {kMasked, "stats " + kInputs + " --labels {dir}/{stem}_mask.nii.gz"}) {
    const Outcome outcome = call(command);
    EXPECT_EQ(outcome.status, 1);
    EXPECT_THAT(outcome.err, AllOf(HasSubstr("s2/anat/a_b_mask.nii.gz: cannot be opened"),
                                   HasSubstr("volfilt s3/anat/a_b_mask.nii.gz -o resampled.nii.gz "
                                             "resample --like s3/anat/a_b_T1w.nii.gz"),
                                   HasSubstr("nothing was done, as 2 of 3")));
    EXPECT_EQ(outcome.out, "");
    EXPECT_FALSE(fs::exists(folder.path("out")));
  }
}

TEST_F(Cohort, AnOutputReplacesNoMaskAndNeedsRoomForItsFolder) {
  expect_failure(
      2, kInputs + " -o {dir}/{stem}_mask.nii.gz apply-mask --mask {dir}/{stem}_mask.nii.gz",
      "which apply-mask reads");
  expect_failure(1, kInputs + " -o out.nii/{dir}/a.nii median", "out.nii is a file, not a folder");
}

TEST_F(Cohort, AFileWithBracesInItsNameIsNoPattern) {
  for (const std::string name : {"{name}.nii", "{1}.nii"}) {
    make(name, {0, 1, 0});
    EXPECT_EQ(call("s1/anat/a_b_T1w.nii.gz -o out.nii apply-mask --mask " + name).err, "");
    EXPECT_THAT(load(folder.path("out.nii")).values, ElementsAre(0, 20, 0));
  }
}

TEST_F(Cohort, TheCommandInAnErrorMendsTheMask) {
  make("-it's$(x).nii", {1, 0}, {2, 1, 1});
  const std::string masked = "s1/anat/a_b_T1w.nii.gz -o out.nii apply-mask --mask=";
  const std::string error = call(masked + "-it's$(x).nii").err;
  const std::string program = fs::read_symlink("/proc/self/exe").parent_path() / "volfilt";
  const std::string command = error.substr(error.find(": volfilt ") + 9);
  ASSERT_EQ(std::system(("cd '" + folder.path(".") + "' && '" + program + "'" + command).c_str()),
            0)
      << command;
  EXPECT_EQ(call(masked + "resampled.nii.gz").err, "");
  EXPECT_EQ(load(folder.path("out.nii")).values[0], 10);
}

TEST_F(Cohort, StatsGivesOneTableInWhichNamesStayText) {
  const Outcome outcome =
      call("stats " + kInputs + " none.nii --labels {dir}/{stem}_mask.nii.gz --csv");
  EXPECT_THAT(outcome.out, AllOf(StartsWith("file,label,voxels,volume,mean,"),
                                 HasSubstr("\n\"s1/anat/a_b_T1w.nii.gz\",1,2,2,20,"),
                                 HasSubstr("\n\"s3/anat/a_b_T1w.nii.gz\",1,1,1,30,")));
  EXPECT_THAT(outcome.err, HasSubstr("3 of 4 measured, 1 failed: none.nii"));
  EXPECT_EQ(outcome.status, 1);

  make("=1+\"2\",.nii", {5});
  make("@a.nii", {6});
  EXPECT_THAT(
      call("stats =1+\"2\",.nii @a.nii --csv").out,
      AllOf(HasSubstr("\n\"./=1+\"\"2\"\",.nii\",,1,1,5,"), HasSubstr("\n\"./@a.nii\",,1,1,6,")));
  EXPECT_THAT(call("stats =1+\"2\",.nii @a.nii --json").out,
              HasSubstr(R"({"file": "=1+\"2\",.nii", "label": null)"));
}

/// Every use of a mask, under geometry that another tool has flipped, permuted, cropped and
/// rounded.
TEST_P(Steps, EveryMaskIsMatchedThroughItsGeometry) {
  const Index3 size = {300, 9, 8};
  io::VolumeInfo image = grid(size);
  image.affine = {{{{0.9765625, 0, 0}, {0, 0.4, -0.3}, {0, 0.3, 0.4}}}, {-100.04, 20.26, 30.33}};
  save(folder.path("in.nii"), image, as_float64(random_volume<std::uint8_t>(size).view()).voxels);
  const auto label = [](Index3 at) {
    return at.x > 2 && at.y > 0 && at.z < 6 ? (at.x / 7 + at.y) % 3 : 0;
  };
  Numbers plain;
  for_each_position({{}, size},
                    [&](Index3 at) { plain.push_back(static_cast<double>(label(at))); });
  save(folder.path("plain.nii"), image, plain);

  io::VolumeInfo other = grid({7, 298, 8});
  other.affine = image.affine.after({{{{0, -1, 0}, {0, 0, 1}, {1, 0, 0}}}, {299, 1, 0}});
  other.affine.rows[0][1] = -0.977;
  for (double& mm : other.affine.shift) mm = std::round(mm * 10) / 10;
  Numbers turned;
  for_each_position({{}, other.size}, [&](Index3 at) {
    turned.push_back(static_cast<double>(label({299 - at.y, at.z + 1, at.x})));
  });
  save(folder.path("turned.nrrd"), other, turned);

  int uses = 0;
  for (const detail::Listing& step : detail::catalogue()) {
    for (const detail::Parameter& parameter : step.parameters) {
      using Is = detail::Form::Is;
      const Is form = parameter.form.is;
      if (form != Is::Mask && form != Is::MaskToRead &&
          (form != Is::Operand || step.name == "divide"))
        continue;
      const std::map<std::string, std::string> needs = {{"gaussian", " --sigma 1"},
                                                        {"clip", " --percentiles 5,95"},
                                                        {"threshold", " --otsu"},
                                                        {"n4", " --iterations 2"}};
      const std::string use = step.name + (needs.count(step.name) > 0 ? needs.at(step.name) : "") +
                              " --" + parameter.name();
      const Numbers expected = filtered("in.nii", use + " plain.nii").values;
      EXPECT_EQ(filtered("in.nii", use + " turned.nrrd").values, expected) << use;
      EXPECT_THAT(outcome.err, HasSubstr("taken as rounding"));
      ++uses;
    }
  }
  EXPECT_GE(uses, 10);
  const auto stats = [&](const std::string& labels) {
    return Program(folder, "stats in.nii --csv --labels " + labels).wait().out;
  };
  EXPECT_THAT(stats("turned.nrrd"), AllOf(HasSubstr("\n2,"), stats("plain.nii")));
}

}  // namespace
}  // namespace volfilt::test
