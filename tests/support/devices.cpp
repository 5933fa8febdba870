#include "support/devices.h"

#include <cstdlib>
#include <string_view>

#include "cpu/filters.h"
#include "gpu/backend.h"

namespace volfilt::test {

void require_gpu() {
  static const std::string why_not = list_devices().why_no_gpu;
  if (why_not.empty()) return;
  const char* required = std::getenv("VOLFILT_REQUIRE_GPU");
  if (required != nullptr && std::string_view(required) == "1") {
    FAIL() << "VOLFILT_REQUIRE_GPU=1, but " << why_not;
  }
  GTEST_SKIP() << why_not;
}

void OnEachDevice::SetUp() {
  if (device().kind == Device::Kind::Cuda) require_gpu();
}

bool OnEachDevice::has_fft() {
  return device() == Device::cpu() ? cpu::has_fft() : gpu::has_fft();
}

RunReport OnEachDevice::run_here(const Pipeline& pipeline, const ConstView& input,
                                 const View& output, RunOptions options) {
  options.device = device();
  RunReport report = run(pipeline, input, output, options);
  EXPECT_EQ(report.device, device());
  return report;
}

std::string device_test_name(const ::testing::TestParamInfo<Device>& info) {
  return info.param.kind == Device::Kind::Cpu ? "cpu" : "cuda";
}

}  // namespace volfilt::test
