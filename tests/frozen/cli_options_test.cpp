// The command line's global options and its exit statuses.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <cstring>
#include <string>
#include <utility>

#include "frozen/command_line.h"

namespace volfilt::frozen {
namespace {

class FrozenOptions : public FrozenCommandLine {
 protected:
  void expect_type(const std::string& arguments, const std::string& element_type) const {
    succeed(arguments + " -o out.mha");
    EXPECT_NE(folder.read("out.mha").find("ElementType = " + element_type + "\n"),
              std::string::npos)
        << arguments;
  }

  void expect_failure(int status, const std::string& arguments) const {
    const test::Outcome outcome = expect_status(status, arguments);
    EXPECT_EQ(outcome.out, "") << arguments;
    EXPECT_NE(outcome.err, "") << arguments;
    EXPECT_FALSE(exists("out.mha")) << arguments;
  }
};

TEST_F(FrozenOptions, StandAnywhereAndInEachForm) {
  for (const char* arguments : {
           "in.mha --output out.mha median",
           "in.mha --output=out.mha median",
           "in.mha -o=out.mha median",
           "in.mha -oout.mha median",
           "-o out.mha in.mha median",
           "in.mha median -o out.mha",
           "in.mha median --threads 1 --radius 1 -o out.mha gaussian --quiet --sigma 0",
       }) {
    expect_result(arguments, "out.mha", kMedian);
  }
}

TEST_F(FrozenOptions, TakeTheirValues) {
  for (const std::string option :
       {"--device auto", "--device cpu", "--device=cpu", "--threads 2", "--gpu-memory 512M",
        "--gpu-memory 2G", "--gpu-memory 1.5g", "--gpu-memory 900000K", "--gpu-memory 1T",
        "--gpu-memory 512MB", "--gpu-memory 512mb", "--gpu-memory 2GiB", "--skip-existing",
        "--verbose", "--quiet"}) {
    expect_result("in.mha -o out.mha " + option + " median", "out.mha", kMedian);
  }
}

TEST_F(FrozenOptions, OutputChoosesTheFormat) {
  for (const std::string name : {"out.nii", "out.nii.gz", "out.mha", "out.mhd", "in.mha"}) {
    expect_result("in.mha median -o " + name, name, kMedian);
  }
}

TEST_F(FrozenOptions, Compression) {
  const std::string raw = bytes_of(sample_voxels());
  for (const std::string level : {"none", "fast", "default", "small"}) {
    expect_result("in.mha -o out.nii.gz median --compression " + level, "out.nii.gz", kMedian);
    succeed("in.mha -o out.mha gaussian --sigma 0 --compression " + level);
    EXPECT_EQ(folder.read("out.mha").find(raw) != std::string::npos, level == "none") << level;
  }
}

TEST_F(FrozenOptions, Type) {
  const std::pair<std::string, std::string> types[] = {
      {"uint8", "MET_UCHAR"},       {"int8", "MET_CHAR"},       {"uint16", "MET_USHORT"},
      {"int16", "MET_SHORT"},       {"uint32", "MET_UINT"},     {"int32", "MET_INT"},
      {"uint64", "MET_ULONG_LONG"}, {"int64", "MET_LONG_LONG"}, {"float32", "MET_FLOAT"},
      {"float64", "MET_DOUBLE"}};
  for (const auto& type : types) expect_type("in.mha mean --type " + type.first, type.second);

  expect_result("in.mha -o out.mha --type int16 median", "out.mha", -110.664);
  succeed("in.mha -o short.mha --type int16 median");
  succeed("in.mha -o double.mha --type float64 median");
  expect_type("short.mha mean", "MET_FLOAT");
  expect_type("short.mha mean --type input", "MET_SHORT");
  expect_type("short.mha median dilate erode open close", "MET_SHORT");
  expect_type("short.mha warp --field field.mha --interpolation nearest", "MET_SHORT");
  expect_type("double.mha mean", "MET_DOUBLE");
}

TEST_F(FrozenOptions, Preview) {
  expect_result("in.mha -o out.mha --preview look.png median", "out.mha", kMedian);
  EXPECT_EQ(folder.read("look.png").substr(1, 3), "PNG");
}

TEST_F(FrozenOptions, MessagesGoToStandardError) {
  const test::Outcome verbose = succeed("in.mha -o out.mha --verbose median");
  EXPECT_EQ(verbose.out, "");
  EXPECT_NE(verbose.err.find("cpu"), std::string::npos);

  const std::string saturating = "in.mha -o out.mha --type uint8 separable --x 100";
  EXPECT_NE(succeed(saturating).err, "");
  EXPECT_EQ(succeed(saturating + " --quiet").err, "");
}

TEST_F(FrozenOptions, DeviceDefaultsToTheVariable) {
  const DeviceVariable missing("cuda:9999");
  expect_failure(1, "in.mha -o out.mha median");
  const DeviceVariable nonsense("no-such-device");
  expect_failure(2, "in.mha -o out.mha median");
  for (const char* value : {"cuda:9999", "auto", ""}) {
    const DeviceVariable overridden(value);
    succeed("in.mha -o out.mha --device cpu median");
  }
}

TEST_F(FrozenOptions, CudaIsADeviceWhetherOrNotThereIsOne) {
  const bool has_gpu = succeed("devices").out.find("cuda:0") != std::string::npos;
  expect_status(has_gpu ? 0 : 1, "in.mha -o out.mha --device cuda median");
  expect_status(has_gpu ? 0 : 1, "in.mha -o out.mha --device cuda:0 median");
}

TEST_F(FrozenOptions, VersionAndDevices) {
  EXPECT_EQ(succeed("--version").out.find_first_of("0123456789"), std::strlen("volfilt "));
  EXPECT_EQ(succeed("devices").out.substr(0, 3), "cpu");
}

TEST_F(FrozenOptions, AFailureHasStatus1) {
  folder.write("short.mha", folder.read("in.mha").substr(0, 500));
  for (const char* arguments : {
           "missing.mha -o out.mha median",
           "short.mha -o out.mha median",
           "in.mha -o missing/out.mha median",
           "in.mha -o out.mha --device cuda:9999 median",
           "in.mha -o out.mha --quiet gaussian --sigma 1 --mask missing.mha",
           "in.mha -o out.mha convolve --kernel missing.mha",
           "in.mha -o out.mha warp --field missing.mha",
           "info missing.mha",
           "info short.mha --json",
       }) {
    expect_failure(1, arguments);
  }
}

TEST_F(FrozenOptions, WrongUsageHasStatus2) {
  for (const char* arguments : {"", "info", "info in.mha --no-such-option", "devices extra",
                                "in.mha median", "-o out.mha median", "in.mha median -o"}) {
    expect_failure(2, arguments);
  }
  for (const std::string rest : {
           "no-such-step",
           "median no-such-step",
           "--no-such-option median",
           "median --no-such-option",
           "--device no-such-device median",
           "--type no-such-type median",
           "--compression no-such-level median",
           "--threads many median",
           "--gpu-memory much median",
           "--verbose --quiet median",
           "median --radius -1",
           "gaussian",
           "gaussian --sigma",
           "gaussian --sigma -1",
           "gaussian --sigma 1 --fwhm 2",
           "gaussian --sigma 1 --method no-such-method",
           "mean --boundary no-such-rule",
           "dilate --shape no-such-shape",
           "separable",
           "convolve",
           "deconvolve",
           "warp",
       }) {
    expect_failure(2, "in.mha -o out.mha " + rest);
  }
}

}  // namespace
}  // namespace volfilt::frozen
