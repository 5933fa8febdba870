// The choices that CMake makes for the machine.

#include <gtest/gtest.h>

#include <cstdlib>
#include <filesystem>

#include "support/program.h"

namespace volfilt::test {
namespace {

constexpr const char* kModule = VOLFILT_CMAKE_MODULES "/CudaArchitectures.cmake";

std::string architectures_for(const std::string& gpus, const std::string& known) {
  const TemporaryFolder folder;
  const std::string script =
      folder.write("choose.cmake",
                   std::string("include(\"") + kModule + "\")\n" +
                       "volfilt_choose_architectures(chosen \"" + gpus + "\" \"" + known + "\")\n" +
                       "file(WRITE \"${CMAKE_CURRENT_LIST_DIR}/chosen\" \"${chosen}\")\n");
  EXPECT_EQ(std::system(("'" VOLFILT_CMAKE "' -P '" + script + "'").c_str()), 0);
  return folder.read("chosen");
}

TEST(Configure, AGpuThatNvccDoesNotKnowGetsTheNewestPtxThatItRuns) {
  if (!std::filesystem::exists(kModule) || !std::filesystem::exists(VOLFILT_CMAKE)) {
    GTEST_SKIP() << "it needs the sources and CMake";
  }
  const std::string cuda12 = "50;70;75;80;86;87;89;90";
  const std::string cuda13 = "75;80;86;87;88;89;90;100;110;103;120;121";
  EXPECT_EQ(architectures_for("12.0", cuda12), "90-virtual;75-virtual");
  EXPECT_EQ(architectures_for("13.0", cuda13), "121-virtual;75-virtual");
  EXPECT_EQ(architectures_for("11.5", cuda13), "110-virtual;75-virtual");
  EXPECT_EQ(architectures_for("8.6;12.0;8.6", cuda12), "86-real;90-virtual;75-virtual");
  EXPECT_EQ(architectures_for("7.5;12.0", cuda13), "75-real;120-real;75-virtual");
  EXPECT_EQ(architectures_for("7.0", cuda12), "90-real;75-virtual");
  EXPECT_EQ(architectures_for("", cuda12), "90-real;75-virtual");
}

}  // namespace
}  // namespace volfilt::test
