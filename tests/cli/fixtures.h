#pragma once

#include <gmock/gmock.h>

#include "io/samples.h"
#include "support/devices.h"
#include "support/program.h"
#include "support/reference.h"

namespace volfilt::test {

inline io::VolumeInfo on_grid(Index3 size, const AffineMap& to_space) {
  io::VolumeInfo info = grid(size);
  info.affine = to_space;
  return info;
}

using Numbers = std::vector<double>;

/// Steps, on each back end. cli_test.cpp instantiates it.
class Steps : public OnEachDevice {
 protected:
  /// Runs the program on this test's device, and asserts that it ran there.
  Loaded filtered(const std::string& input, const std::string& steps) {
    const std::string name = to_string(device());
    outcome =
        Program(folder, input + " -o out.nii --verbose --device " + name + " " + steps).wait();
    EXPECT_EQ(outcome.status, 0) << outcome.err;
    EXPECT_THAT(outcome.err, ::testing::HasSubstr("device: " + name + "\n"));
    return load(folder.path("out.nii"));
  }

  Loaded filtered(const io::VolumeInfo& info, const Numbers& values, const std::string& steps) {
    save(folder.path("in.nii.gz"), info, values);
    return filtered("in.nii.gz", steps);
  }

  void expect_pipeline(const std::string& steps, const Pipeline& pipeline) {
    const Volume<float> input = random_volume<float>({13, 11, 7});
    const Loaded output =
        filtered(grid(input.box.size, kSpacing), as_float64(input.view()).voxels, steps);
    EXPECT_TRUE(is_near(view_of(output.values.data(), output.info.size),
                        reference(pipeline, input.view()).view(),
                        tolerance(pipeline, input.view(), VoxelType::Float32)))
        << steps;
  }

  static constexpr Spacing kSpacing = {0.5, 1, 2};
  TemporaryFolder folder;
  Outcome outcome;
};

/// A folder with a small `in.nii`, and an `out.nii` that a failure must leave as it is.
class CommandLine : public ::testing::Test {
 protected:
  CommandLine() {
    folder.write("in.nii", NiftiSample().bytes());
    folder.write("out.nii", "earlier");
  }

  Outcome call(const std::string& arguments) const { return Program(folder, arguments).wait(); }

  /// The command fails with one line, and changes nothing.
  void expect_failure(int status, const std::string& arguments, const std::string& message,
                      std::int64_t max_file_bytes = 0) const {
    SCOPED_TRACE(arguments);
    const std::vector<std::string> before = folder.names();
    const Outcome outcome = Program(folder, arguments, max_file_bytes).wait();
    EXPECT_EQ(outcome.status, status);
    EXPECT_THAT(outcome.err, ::testing::MatchesRegex("volfilt: error: [^\n]*\n"));
    EXPECT_THAT(outcome.err, ::testing::HasSubstr(message));
    EXPECT_EQ(folder.names(), before);
    EXPECT_EQ(folder.read("out.nii"), "earlier");
  }

  TemporaryFolder folder;
};

}  // namespace volfilt::test
