#pragma once

#include <gtest/gtest.h>

#include <ostream>
#include <string>

#include "volfilt/run.h"

namespace volfilt {

inline void PrintTo(Device device, std::ostream* stream) {
  *stream << to_string(device);
}

namespace test {

/// Skips the current test if there is no GPU, or fails it if `VOLFILT_REQUIRE_GPU=1`. Call it from
/// `SetUp`, so that the test's body does not run.
void require_gpu();

/// A test that needs a GPU.
class OnGpu : public ::testing::Test {
 protected:
  void SetUp() override { require_gpu(); }
};

/// A test that runs once on each back end.
///
///     using Blur = test::OnEachDevice;
///     TEST_P(Blur, KeepsAConstant) { run_here(pipeline, input, output); ... }
///     VOLFILT_ON_EACH_DEVICE(Blur);
class OnEachDevice : public ::testing::TestWithParam<Device> {
 protected:
  void SetUp() override;

  static Device device() { return GetParam(); }

  /// Whether this test's back end has its FFT library.
  static bool has_fft();

  /// `run` on this test's device, asserting that it ran there.
  static RunReport run_here(const Pipeline& pipeline, const ConstView& input, const View& output,
                            RunOptions options = {});
};

std::string device_test_name(const ::testing::TestParamInfo<Device>& info);

}  // namespace test
}  // namespace volfilt

#define VOLFILT_ON_EACH_DEVICE(Suite)                                                              \
  INSTANTIATE_TEST_SUITE_P(, Suite,                                                                \
                           ::testing::Values(::volfilt::Device::cpu(), ::volfilt::Device::cuda()), \
                           ::volfilt::test::device_test_name)
