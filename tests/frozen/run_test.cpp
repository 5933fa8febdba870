// Devices, memory, and the functions that run a pipeline. No test here needs a GPU.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#include "volfilt/run.h"

#include <cstdint>
#include <cstring>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "frozen/declarations.h"
#include "frozen/environment.h"
#include "frozen/library.h"
#include "volfilt/device.h"
#include "volfilt/memory.h"
#include "volfilt/run_on_stream.h"

namespace volfilt::frozen {
namespace {

using std::int64_t;
using std::is_same_v;

TEST(FrozenDevices, Device) {
  using Kind = Device::Kind;
  static_assert(count_from_zero({Kind::Auto, Kind::Cpu, Kind::Cuda}));
  const Members device(Device{Kind::Cuda, 2});
  device.hold<Kind>(&Device::kind, Kind::Auto, Kind::Cuda);
  device.hold<int>(&Device::index, 0, 2);

  static_assert(exactly<Device()>(Device::cpu)() == Device{Kind::Cpu, 0});
  static_assert(exactly<Device(int)>(Device::cuda)(2) == Device{Kind::Cuda, 2});
  static_assert(
      exactly<bool(Device, Device)>(volfilt::operator==)(Device::cuda(), Device::cuda(0)));
  static_assert(
      exactly<bool(Device, Device)>(volfilt::operator!=)(Device::cuda(), Device::cuda(1)));
}

TEST(FrozenDevices, HaveNames) {
  const std::pair<const char*, Device> names[] = {
      {"auto", {}}, {"cpu", Device::cpu()}, {"cuda:3", Device::cuda(3)}};
  for (const auto& named : names) {
    EXPECT_EQ(exactly<std::string(Device)>(to_string)(named.second), named.first);
    EXPECT_EQ(exactly<Device(std::string_view)>(parse_device)(named.first), named.second);
    const DeviceVariable variable(named.first);
    EXPECT_EQ(exactly<Device()>(default_device)(), named.second);
    EXPECT_EQ(RunOptions{}.device, named.second);
  }
  EXPECT_EQ(parse_device("cuda"), Device::cuda(0));
  EXPECT_THROW(parse_device("no-such-device"), InvalidArgument);
}

TEST(FrozenDevices, AreListed) {
  const Members info(DeviceInfo{Device::cpu(), "a name", 5});
  info.hold<Device>(&DeviceInfo::device, {}, Device::cpu());
  info.hold<std::string>(&DeviceInfo::name, "", "a name");
  info.hold<int64_t>(&DeviceInfo::memory, 0, 5);

  const Members list(DeviceList{{info.by_position()}, "a cause"});
  static_assert(is_same_v<decltype(DeviceList::devices), std::vector<DeviceInfo>>);
  EXPECT_TRUE(list.by_default().devices.empty());
  EXPECT_EQ(list.by_position().devices.size(), 1U);
  list.hold<std::string>(&DeviceList::why_no_gpu, "", "a cause");

  const DeviceList found = exactly<DeviceList()>(list_devices)();
  EXPECT_EQ(found.devices.at(0).device, Device::cpu());
  EXPECT_EQ(found.why_no_gpu.empty(), found.devices.size() > 1);
}

TEST(FrozenMemory, IsAllocatedAndReleased) {
  const std::shared_ptr<void> block = exactly<std::shared_ptr<void>(int64_t)>(allocate_host)(1000);
  exactly<void()>(release_memory)();
  std::memset(block.get(), 1, 1000);
}

class FrozenRun : public ::testing::Test {
 protected:
  static constexpr double kMedian = -113.763;

  const DeviceVariable variable{"cpu"};
  const std::vector<float> voxels = sample_voxels();
  std::vector<double> result = std::vector<double>(kSampleVoxels);
  const ConstView input = view_of(voxels.data(), kSize);
  const View output = view_of(result.data(), kSize);
};

TEST_F(FrozenRun, RunOptions) {
  const Members options(RunOptions{Device::cuda(1), 2, 3, [](double) { return true; }});
  options.hold<Device>(&RunOptions::device, Device::cpu(), Device::cuda(1));
  options.hold<int>(&RunOptions::threads, 0, 2);
  options.hold<int64_t>(&RunOptions::gpu_memory, 0, 3);
  static_assert(is_same_v<decltype(RunOptions::progress), std::function<bool(double)>>);
  EXPECT_FALSE(options.by_default().progress);
  EXPECT_TRUE(options.by_position().progress);
}

TEST_F(FrozenRun, RunReport) {
  const Members report(RunReport{Device::cpu(), "a cause", {"an operation"}, 1, 2, 3, 4});
  report.hold<Device>(&RunReport::device, {}, Device::cpu());
  report.hold<std::string>(&RunReport::fallback, "", "a cause");
  report.hold<std::vector<std::string>>(&RunReport::operations, {}, {"an operation"});
  report.hold<int64_t>(&RunReport::slabs, 0, 1);
  report.hold<int64_t>(&RunReport::uploaded_bytes, 0, 2);
  report.hold<int64_t>(&RunReport::downloaded_bytes, 0, 3);
  report.hold<int64_t>(&RunReport::saturated_voxels, 0, 4);
}

TEST_F(FrozenRun, FiltersAndReports) {
  const RunReport report = run({Median{}}, input, output);
  EXPECT_TRUE(has_fingerprint(result, kMedian));
  EXPECT_EQ(report.device, Device::cpu());
  EXPECT_FALSE(report.operations.empty());

  const Separable times_100{{Taps{100}, Taps{1}, Taps{1}}};
  std::vector<std::uint8_t> bytes(kSampleVoxels);
  EXPECT_EQ(run({times_100}, input, view_of(bytes.data(), kSize)).saturated_voxels, 336);
  EXPECT_EQ(bytes, std::vector<std::uint8_t>(kSampleVoxels, 255));
}

TEST_F(FrozenRun, CopiesWithAnEmptyPipeline) {
  run({}, input, output, {});
  EXPECT_EQ(result, std::vector<double>(voxels.begin(), voxels.end()));
}

TEST_F(FrozenRun, MakesOnlyTheOutputsRegion) {
  run({Median{}}, input, output.cropped(output.box.with_range(2, 0, 2)));
  EXPECT_EQ(result.back(), 0);
  run({Median{}}, input, output.cropped(output.box.with_range(2, 2, kSize.z)));
  EXPECT_TRUE(has_fingerprint(result, kMedian));
}

TEST_F(FrozenRun, ThrowsItsErrors) {
  const auto call =
      exactly<RunReport(const Pipeline&, const ConstView&, const View&, const RunOptions&)>(run);
  EXPECT_THROW(call({Median{{-1, 0, 0}}}, input, output, {}), InvalidArgument);
  EXPECT_THROW(call({Median{}}, input, output, {Device::cuda(9999), 0, 0, {}}), DeviceError);
  const RunOptions stop{Device::cpu(), 1, 0, [](double) { return false; }};
  EXPECT_THROW(call({Median{}}, input, output, stop), Cancelled);
}

TEST_F(FrozenRun, FiltersASeries) {
  const Members frame(Frame{input, output});
  frame.hold<ConstView>(&Frame::input, {}, input);
  frame.hold<View>(&Frame::output, {}, output);

  std::vector<double> second(kSampleVoxels);
  run_series({Median{}}, {{input, output}, {input, view_of(second.data(), kSize)}});
  EXPECT_TRUE(has_fingerprint(result, kMedian));
  EXPECT_EQ(second, result);

  const auto call =
      exactly<RunReport(const Pipeline&, const std::vector<Frame>&, const RunOptions&)>(run_series);
  EXPECT_EQ(call({}, {{input, output}}, {}).device, Device::cpu());
}

TEST_F(FrozenRun, WarmsUp) {
  const Members work(Workload{kSize, VoxelType::Int16, VoxelType::Float64, 2});
  work.hold<Index3>(&Workload::size, {}, kSize);
  work.hold<VoxelType>(&Workload::input_type, VoxelType::Float32, VoxelType::Int16);
  work.hold<VoxelType>(&Workload::output_type, VoxelType::Float32, VoxelType::Float64);
  work.hold<int64_t>(&Workload::volumes, 1, 2);
  exactly<void(const Pipeline&, const Workload&, const RunOptions&) noexcept>(warm_up)(
      {Median{}}, work.by_position(), {});
}

TEST_F(FrozenRun, OnAStreamRefusesABadOperation) {
  const auto call =
      exactly<void(const Pipeline&, const ConstView&, const View&, CUstream_st*)>(run_on_stream);
  EXPECT_THROW(call({Median{{-1, 0, 0}}}, input, output, nullptr), InvalidArgument);
  EXPECT_THROW(run_on_stream({Median{{-1, 0, 0}}}, input, output, nullptr), InvalidArgument);
}

}  // namespace
}  // namespace volfilt::frozen
