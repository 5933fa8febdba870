#include <filesystem>

#include "cli/fixtures.h"

namespace volfilt::test {
namespace {

namespace fs = std::filesystem;

TEST_F(CommandLine, APreviewNeverReplacesAVolume) {
  save(folder.path("a.mhd"), grid({4, 3, 2}), sample_values());
  folder.write("b.hdr", NiftiSample().set<float>(108, {0}).header);
  folder.write("b.img", NiftiSample().voxels);
  folder.write("ct/IM1", "a slice");
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"in.nii", "in.nii -o out.nii"}, {"out.nii", "in.nii -o out.nii"},
      {"a.raw", "a.mhd -o out.nii"},   {"a.raw", "in.nii -o a.mhd"},
      {"b.img", "b.hdr -o out.nii"},   {"b.hdr", "b.img -o out.nii"},
      {"ct/IM1", "ct -o out.nii"},     {"a.raw", "in.nii -o out.nii convolve --kernel a.mhd"},
  };
  for (const auto& [target, command] : cases) {
    for (const auto kind :
         {fs::copy_options::create_symlinks, fs::copy_options::create_hard_links}) {
      fs::copy(folder.path(target), folder.path("p.png"), kind);
      expect_failure(2, command + " --preview p.png separable --x 2", "p.png");
      fs::remove(folder.path("p.png"));
    }
  }

  fs::create_hard_link(folder.path("in.nii"), folder.path("a.png"));
  expect_failure(2, "a.mhd in.nii -o {name}.mha --preview {name}.png separable --x 2",
                 "a.png is the same file as in.nii, which is an input");
}

TEST_F(CommandLine, APreviewMayLinkToAnEarlierOne) {
  fs::create_symlink(folder.write("earlier.png", "earlier"), folder.path("p.png"));
  EXPECT_EQ(call("in.nii -o out.nii --preview p.png separable --x 2").status, 0);
  EXPECT_THAT(folder.read("earlier.png"), ::testing::StartsWith("\x89PNG"));
}

}  // namespace
}  // namespace volfilt::test
