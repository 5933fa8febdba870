// The command line's inputs: batches, their placeholders, series, and DICOM folders.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include <cstdint>
#include <filesystem>
#include <string>
#include <vector>

#include "frozen/command_line.h"

namespace volfilt::frozen {
namespace {

/// A DICOM element with an explicit type, little-endian.
std::string element(std::uint16_t group, std::uint16_t number, const std::string& type,
                    std::string value) {
  if (value.size() % 2 != 0) value += type == "UI" ? '\0' : ' ';
  const auto size = static_cast<std::uint16_t>(value.size());
  const std::string length =
      type == "OW" ? bytes_of<std::uint16_t>({0, size, 0}) : bytes_of<std::uint16_t>({size});
  return bytes_of<std::uint16_t>({group, number}) + type + length + value;
}

std::string image_number(std::uint16_t number, std::uint16_t value) {
  return element(0x28, number, "US", bytes_of<std::uint16_t>({value}));
}

/// One slice of the sample, as a CT image in steps of 0.25.
std::string dicom_slice(int z) {
  const std::vector<float> voxels = sample_voxels();
  std::vector<std::uint16_t> pixels(kSampleVoxels / kSampleSize[2]);
  for (std::size_t i = 0; i < pixels.size(); ++i) {
    pixels[i] = static_cast<std::uint16_t>(4 * voxels[z * pixels.size() + i]);
  }
  const std::string ct = "1.2.840.10008.5.1.4.1.1.2";
  const std::string instance = "2.25.10" + std::to_string(z);
  const std::string meta = element(2, 2, "UI", ct) + element(2, 3, "UI", instance) +
                           element(2, 0x10, "UI", "1.2.840.10008.1.2.1");
  const std::string parts[] = {
      std::string(128, '\0') + "DICM",
      element(2, 0, "UL", bytes_of<std::uint32_t>({static_cast<std::uint32_t>(meta.size())})),
      meta,
      element(8, 0x16, "UI", ct),
      element(8, 0x18, "UI", instance),
      element(8, 0x60, "CS", "CT"),
      element(0x20, 0x0e, "UI", "2.25.1"),                           // Series
      element(0x20, 0x32, "DS", R"(0\0\)" + std::to_string(2 * z)),  // Position
      element(0x20, 0x37, "DS", R"(1\0\0\0\1\0)"),                   // Orientation
      image_number(0x02, 1),                                         // Samples per pixel
      element(0x28, 0x04, "CS", "MONOCHROME2"),
      image_number(0x10, kSampleSize[1]),     // Rows
      image_number(0x11, kSampleSize[0]),     // Columns
      element(0x28, 0x30, "DS", R"(1.5\1)"),  // Spacing
      image_number(0x100, 16),                // Bits allocated
      image_number(0x101, 16),                // Bits stored
      image_number(0x102, 15),                // High bit
      image_number(0x103, 0),                 // Unsigned
      element(0x28, 0x1052, "DS", "0"),       // Intercept
      element(0x28, 0x1053, "DS", "0.25"),    // Slope
      element(0x7fe0, 0x10, "OW", bytes_of(pixels)),
  };
  std::string file;
  for (const std::string& part : parts) file += part;
  return file;
}

using FrozenBatches = FrozenCommandLine;

TEST_F(FrozenBatches, FillInTheirPlaceholders) {
  write_sample("sub-01/t1.v2.mha");
  succeed("in.mha -o sub-01/bold.nii.gz gaussian --sigma 0");
  succeed(
      "in.mha sub-01/t1.v2.mha sub-01/bold.nii.gz -o {dir}/{name}_m.nii --preview {name}.png "
      "median");
  for (const char* name : {"in_m.nii", "sub-01/t1.v2_m.nii", "sub-01/bold_m.nii"}) {
    EXPECT_TRUE(has_fingerprint(voxels_of(name), kMedian)) << name;
  }
  for (const char* name : {"in.png", "t1.v2.png", "bold.png"}) EXPECT_TRUE(exists(name)) << name;
  expect_result("in.mha -o {name}_alone.mha median", "in_alone.mha", kMedian);
}

TEST_F(FrozenBatches, GoOnAfterABadFile) {
  expect_status(1, "missing.mha in.mha -o {name}_m.mha median");
  EXPECT_TRUE(has_fingerprint(voxels_of("in_m.mha"), kMedian));
}

TEST_F(FrozenBatches, SkipExistingOutputsOnRequest) {
  write_sample("second.mha");
  folder.write("in_m.mha", "earlier");
  expect_result("in.mha second.mha -o {name}_m.mha --skip-existing median", "second_m.mha",
                kMedian);
  EXPECT_EQ(folder.read("in_m.mha"), "earlier");
  expect_result("in.mha second.mha -o {name}_m.mha median", "in_m.mha", kMedian);
}

TEST_F(FrozenBatches, RefuseClashingOutputs) {
  write_sample("other/in.mha");
  const std::vector<std::string> before = folder.names();
  expect_status(2, "in.mha other/in.mha -o out.mha median");
  expect_status(2, "in.mha other/in.mha -o {name}_m.mha median");
  expect_status(2, "in.mha -o {no-such-placeholder}.mha median");
  expect_status(2, "in.mha -o mask.mha gaussian --sigma 1 --mask mask.mha");
  EXPECT_EQ(folder.names(), before);
}

TEST_F(FrozenCommandLine, FiltersASeriesFrameByFrame) {
  std::vector<float> frames = sample_voxels();
  frames.resize(2 * kSampleVoxels, 50.5F);
  folder.write("series.mha", meta_image("NDims = 4\nDimSize = 8 7 6 2\n", "MET_FLOAT", frames));
  succeed("series.mha -o out.nii median");
  std::vector<double> result = voxels_of("out.nii");
  EXPECT_EQ(result.at(kSampleVoxels), 50.5);
  result.resize(kSampleVoxels);
  EXPECT_TRUE(has_fingerprint(result, kMedian));
}

class FrozenFolders : public FrozenCommandLine {
 protected:
  void SetUp() override {
    const auto program = std::filesystem::read_symlink("/proc/self/exe");
    if (!std::filesystem::exists(program.parent_path() / "volfilt-import")) {
      GTEST_SKIP() << "this build reads no DICOM";
    }
  }

  void write_series(const std::string& name) const {
    for (int z = 0; z < kSampleSize[2]; ++z) {
      folder.write(name + "/" + std::to_string(z) + ".dcm", dicom_slice(z));
    }
  }
};

TEST_F(FrozenFolders, FillInThePlaceholders) {
  write_series("scans/1.2.840");
  expect_result("scans/1.2.840/ -o {dir}/{name}.nii median", "scans/1.2.840.nii", kMedian);
}

TEST_F(FrozenFolders, NamedAfterAReleasedStepNeedAPath) {
  write_series("median");
  expect_result("./median -o out.mha median", "out.mha", kMedian);
  expect_result("in.mha -o out.mha median", "out.mha", kMedian);
}

// None of these words was a step or a command in the release. So where one names a folder and
// stands before the first released step, it is an input, whatever it has come to mean since.
TEST_F(FrozenFolders, NamedAfterALaterStepStayInputs) {
  for (const std::string name : {"crop", "pad", "threshold", "stats", "resample", "n4"}) {
    write_series(name);
    const std::string output = name + "_m.mha";
    for (std::string arguments : {
             "@ -o {name}_m.mha median",
             "-o {name}_m.mha @ median",
             "@ in.mha -o {name}_m.mha median",
             "in.mha @ -o {name}_m.mha median",
             "in.mha -o {name}_m.mha @ median",
             "in.mha @ median -o {name}_m.mha",
         }) {
      expect_result(arguments.replace(arguments.find('@'), 1, name), output, kMedian);
    }
    EXPECT_NE(succeed("info " + name).out, "");
  }
}

}  // namespace
}  // namespace volfilt::frozen
