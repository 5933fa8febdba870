// The kernels that move, map and measure, straight on device memory. scripts/sanitize runs this.

#include <gmock/gmock.h>

#include "kernels/primitives.h"
#include "runtime/pools.h"
#include "support/device_volume.h"
#include "support/devices.h"
#include "support/moves.h"
#include "support/reference.h"
#include "volfilt/program.h"
#include "volfilt/steps.h"

namespace volfilt::test {
namespace {

class ProgramKernels : public OnGpu {
 protected:
  template <class T>
  static void expect_every_move(Index3 size) {
    const Volume<T> input = random_volume<T>(size);
    const DeviceVolume from(input, size.x + 3);
    for (const auto& [move, box] : all_moves(input.box)) {
      const DeviceVolume to(Volume<T>(box), box.size.x + 1);
      gpu::filter(gpu::Pools::of_current_device().queue(nullptr), move, from.view(), to.view());
      EXPECT_TRUE(same_bits(to.download(), moved(move, input, box)));
    }
  }

  /// `make(program, side)` adds the steps. The side volume holds 0, 1 and 2.
  template <class T, class Out = double, class Make>
  static void expect_as_on_the_cpu(Index3 size, double tolerance, const Make& make) {
    Volume<T> input = random_volume<T>(size);
    if (std::is_floating_point_v<T>) input.voxels[3] = Volume<T>::kPoison;
    auto side = random_volume<std::int16_t>(size, 2);
    for (std::int16_t& voxel : side.voxels) voxel = static_cast<std::int16_t>(std::abs(voxel) % 3);
    const auto program_with = [&](const ConstView& voxels) {
      Program program({size, voxel_type_of<T>()});
      make(program, SideImage{{voxels}});
      return program;
    };
    Volume<Out> expected(size);
    const RunReport report =
        program_with(side.view()).run(input.view(), expected.view(), {Device::cpu(), 0, 0, {}});

    for (const std::int64_t pitch : {size.x, size.x + 5}) {
      const DeviceVolume from(input, pitch);
      const DeviceVolume beside(side, pitch);
      const DeviceVolume to(Volume<Out>(size), pitch);
      const std::vector<Measurement> found = program_with(beside.view())
                                                 .run_on_stream({{from.view(), to.view()}}, nullptr)
                                                 .measurements();
      EXPECT_TRUE(is_near(to.download().view(), expected.view(), tolerance));
      ASSERT_EQ(found.size(), report.measurements.size());
      for (std::size_t i = 0; i < found.size(); ++i)
        EXPECT_NEAR(found[i].value, report.measurements[i].value, 1e3 * tolerance);
    }
  }

  template <class T>
  static void expect_measurements(Index3 size) {
    expect_as_on_the_cpu<T>(size, 0, [](Program& program, const SideImage& mask) {
      program.add(steps::Clip{{}, {}, {{2.5, 61.3}}, mask}).add(steps::Threshold{{}, {}, true});
    });
    expect_as_on_the_cpu<T>(size, 0, [](Program& program, const SideImage&) {
      program.add(steps::Threshold{{}, {}, true});
    });
    expect_as_on_the_cpu<T>(size, 1e-13, [](Program& program, const SideImage& mask) {
      program.add(steps::Normalize{{}, mask});
    });
  }
};

TEST_F(ProgramKernels, Rearrange) {
  expect_every_move<float>({67, 66, 3});
  expect_every_move<std::uint8_t>({5, 3, 65});
  expect_every_move<std::int16_t>({1, 2, 3});
  expect_every_move<double>({9, 1, 4});
}

TEST_F(ProgramKernels, Pointwise) {
  const auto arithmetic = [](Program& program, const SideImage& side) {
    program.add(steps::Multiply{side})
        .add(steps::Subtract{0.25})
        .add(steps::Divide{3.0})
        .add(steps::Add{side});
    program.add(steps::Clip{-200, 300}).add(steps::ApplyMask{side, -5});
  };
  const auto selection = [](Program& program, const SideImage& side) {
    program.add(steps::ApplyMask{side, 3}).add(steps::Clip{2, 90}).add(steps::Threshold{3, 50});
  };
  for (const Index3 size : {Index3{517, 9, 2}, Index3{4, 1, 1}}) {
    expect_as_on_the_cpu<float, float>(size, 0, arithmetic);
    expect_as_on_the_cpu<std::int16_t, std::int8_t>(size, 0, arithmetic);
    expect_as_on_the_cpu<double>(size, 0, arithmetic);
    expect_as_on_the_cpu<std::int64_t, std::uint8_t>(size, 0, selection);
    expect_as_on_the_cpu<std::uint64_t, std::int32_t>(size, 0, selection);
  }
}

TEST_F(ProgramKernels, Measure) {
  expect_measurements<float>({261, 131, 2});
  expect_measurements<double>({133, 11, 3});
  expect_measurements<std::uint8_t>({133, 11, 3});
  expect_measurements<std::int16_t>({261, 7, 3});
}

TEST_F(ProgramKernels, MeasureSmallVolumes) {
  expect_measurements<float>({detail::Scan::kMostRanked, 1, 1});
  expect_measurements<double>({33, 5, 3});
  expect_measurements<std::uint8_t>({7, 1, 2});
}

using Programs = OnGpu;

TEST_F(Programs, MeasureInsideAGraphAndTellOfAFaultAfterwards) {
  const DeviceVolume from(random_volume<float>({40, 30, 20}));
  const DeviceVolume to(Volume<float>(from.view().box));
  Program program({from.view().box.size});
  program.add(steps::Clip{{}, {}, {{1, 99}}})
      .add(steps::Normalize{steps::Normalize::Method::Range});
  const gpu::Stream stream;
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  gpu::check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
  program.run_on_stream({{from.view(), to.view()}}, stream.get());
  gpu::check(cudaStreamEndCapture(stream.get(), &graph), "end a capture");
  gpu::check(cudaGraphInstantiate(&runnable, graph, 0), "instantiate a graph");
  gpu::check(cudaGraphLaunch(runnable, stream.get()), "launch a graph");
  const std::vector<float> result = to.download().voxels;
  EXPECT_EQ(*std::min_element(result.begin(), result.end()), 0);
  EXPECT_EQ(*std::max_element(result.begin(), result.end()), 1);
  gpu::check(cudaGraphExecDestroy(runnable), "destroy a graph");
  gpu::check(cudaGraphDestroy(graph), "destroy a graph");

  const DeviceVolume constant(Volume<float>(from.view().box, 3));
  const Program::Pending pending =
      program.run_on_stream({{constant.view(), to.view()}}, stream.get());
  EXPECT_THROW(pending.measurements(), UnfitData);
}

}  // namespace
}  // namespace volfilt::test
