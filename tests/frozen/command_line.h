// A folder with the sample's files, in which the tests run the program.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#pragma once

#include <gtest/gtest.h>

#include <cstring>
#include <filesystem>
#include <string>
#include <vector>

#include "frozen/environment.h"
#include "frozen/sample.h"
#include "support/program.h"

namespace volfilt::frozen {

inline const std::string kSampleGrid =
    "NDims = 3\nDimSize = 8 7 6\nElementSpacing = 1 1.5 2\nOffset = 10 20 30\n"
    "TransformMatrix = 1 0 0 0 1 0 0 0 1\n";

template <class T>
std::string bytes_of(const std::vector<T>& values) {
  return {reinterpret_cast<const char*>(values.data()), values.size() * sizeof(T)};
}

template <class T>
std::string meta_image(const std::string& grid, const std::string& type,
                       const std::vector<T>& values) {
  return "ObjectType = Image\n" + grid + "BinaryData = True\nElementType = " + type +
         "\nElementDataFile = LOCAL\n" + bytes_of(values);
}

class FrozenCommandLine : public ::testing::Test {
 protected:
  FrozenCommandLine() {
    const std::string kernel =
        "NDims = 3\nDimSize = 3 3 1\nTransformMatrix = 1 0 0 0 1 0 0 0 1\nElementSpacing = ";
    const std::string vectors = kSampleGrid + "ElementNumberOfChannels = 3\n";
    write_sample("in.mha");
    folder.write("mask.mha", meta_image(kSampleGrid, "MET_FLOAT", sample_mask()));
    folder.write("field.mha", meta_image(vectors, "MET_FLOAT", sample_field()));
    folder.write("kernel.mha", meta_image(kernel + "1 1.5 2\n", "MET_DOUBLE", sample_weights()));
    folder.write("coarse.mha", meta_image(kernel + "2 3 2\n", "MET_DOUBLE", sample_weights()));
  }

  void write_sample(const std::string& name) const {
    folder.write(name, meta_image(kSampleGrid, "MET_FLOAT", sample_voxels()));
  }

  bool exists(const std::string& name) const { return std::filesystem::exists(folder.path(name)); }

  test::Outcome expect_status(int status, const std::string& arguments) const {
    test::Outcome outcome = test::Program(folder, arguments).wait();
    EXPECT_EQ(outcome.status, status) << "volfilt " << arguments << "\n" << outcome.err;
    return outcome;
  }

  test::Outcome succeed(const std::string& arguments) const { return expect_status(0, arguments); }

  /// The voxels of a file of any format and type.
  std::vector<double> voxels_of(const std::string& name) const {
    succeed(name + " -o read.mhd --type float64 gaussian --sigma 0");
    const std::string bytes = folder.read("read.raw");
    std::vector<double> voxels(bytes.size() / sizeof(double));
    std::memcpy(voxels.data(), bytes.data(), bytes.size());
    return voxels;
  }

  /// Runs a command that must write `output`, which is then removed.
  void expect_result(const std::string& arguments, const std::string& output,
                     double fingerprint) const {
    succeed(arguments);
    ASSERT_TRUE(exists(output)) << "volfilt " << arguments;
    EXPECT_TRUE(has_fingerprint(voxels_of(output), fingerprint)) << "volfilt " << arguments;
    std::filesystem::remove(folder.path(output));
  }

  /// The fingerprint of the sample after `median`.
  static constexpr double kMedian = -113.763;

  const DeviceVariable variable{"cpu"};
  const test::TemporaryFolder folder;
};

}  // namespace volfilt::frozen
