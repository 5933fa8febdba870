// How a run behaves: its checks, progress, memory and threads.

#include <gmock/gmock.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "engine/memory_limit.h"
#include "support/filter_test.h"
#include "support/program.h"
#include "volfilt/memory.h"

namespace volfilt::test {
namespace {

using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

Pipeline gaussian(double sigma) {
  return test::gaussian(sigma, sigma, sigma);
}

TEST(MemoryLimit, IsTheLowestOfTheGroupsAboveTheProcess) {
  const TemporaryFolder root;
  EXPECT_EQ(engine::control_group_limit(root.path()), std::nullopt);

  root.write("proc/self/cgroup", "5:cpu:/other\n4:memory:/slurm/job\n0::/job/step\n");
  root.write("sys/fs/cgroup/job/step/memory.max", "max\n");
  root.write("sys/fs/cgroup/memory/other/memory.limit_in_bytes", "1\n");
  EXPECT_EQ(engine::control_group_limit(root.path()), std::nullopt);

  root.write("sys/fs/cgroup/job/memory.max", "8589934592\n");
  EXPECT_EQ(engine::control_group_limit(root.path()), 8'589'934'592);
  root.write("sys/fs/cgroup/memory/slurm/job/memory.limit_in_bytes", "2000\n");
  EXPECT_EQ(engine::control_group_limit(root.path()), 2000);
  root.write("sys/fs/cgroup/memory.max", "1000\n");  // As a container sees its own.
  EXPECT_EQ(engine::control_group_limit(root.path()), 1000);
}

using Runs = OnEachDevice;

TEST_P(Runs, RefuseViewsThatMakeNoSense) {
  Volume<float> input(Index3{4, 4, 4});
  Volume<float> output(input.box);
  const auto expect_refused = [](const ConstView& from, const View& to, const char* cause) {
    EXPECT_THAT([&] { run_here({}, from, to); }, ThrowsMessage<InvalidArgument>(HasSubstr(cause)));
  };
  expect_refused(input.view(), input.view(), "overlap");
  expect_refused(input.view(), output.view().moved_to({0, 1, 0}), "inside the input");
  expect_refused(input.view(), output.view().cropped({{}, {4, 0, 4}}), "output is empty");
  expect_refused(view_of<float>(nullptr, {4, 4, 4}), output.view(), "input has no data");
  expect_refused({input.voxels.data(), VoxelType::Float32, input.box, 3, 16}, output.view(),
                 "pitches");
}

TEST_P(Runs, RefuseAnOutputOnTopOfAMaskOrOfAnotherFrame) {
  Volume<float> a(Index3{4, 4, 4}, 1);
  Volume<float> b = a;
  Volume<float> c = a;
  const RunOptions options{device(), 0, 0, {}};
  const auto overlaps = ThrowsMessage<InvalidArgument>(HasSubstr("overlaps"));
  EXPECT_THAT(
      [&] {
        run({MaskedBlur{{}, SideVolume{b.view()}}}, a.view(), b.view(), options);
      },
      overlaps);
  EXPECT_THAT(
      [&] {
        run_series({}, {{a.view(), b.view()}, {b.view(), c.view()}}, options);
      },
      overlaps);
  EXPECT_THAT(
      [&] {
        run_series({}, {{a.view(), c.view()}, {b.view(), c.view()}}, options);
      },
      overlaps);
  EXPECT_EQ(run_series({}, {{a.view(), b.view()}, {a.view(), c.view()}}, options).slabs, 2);
}

TEST_P(Runs, CanStartInsideEachOthersProgressCallbacks) {
  const Volume<float> input(Index3{4, 4, 4}, 1);
  const std::function<void(int)> nest = [&](int depth) {
    Volume<float> output(input.box);
    RunOptions options;
    options.progress = [&](double done) {
      if (done == 1 && depth < 5) nest(depth + 1);
      return true;
    };
    run_here({}, input.view(), output.view(), options);
    EXPECT_TRUE(same_bits(output, input));
  };
  nest(0);
}

TEST_P(Runs, ReportProgressFromZeroToOneAndCanBeCancelled) {
  const Volume<float> input(Index3{256, 256, 300}, 1);
  Volume<float> output(input.box);
  std::vector<double> seen;
  RunOptions options;
  options.progress = [&](double done) {
    seen.push_back(done);
    return true;
  };
  run_here(gaussian(0.5), input.view(), output.view(), options);
  ASSERT_GT(seen.size(), 2U);
  EXPECT_EQ(seen.front(), 0);
  EXPECT_EQ(seen.back(), 1);
  EXPECT_TRUE(std::is_sorted(seen.begin(), seen.end()));

  Volume<float> unfinished(input.box);
  options.progress = [](double done) { return done == 0; };
  EXPECT_THROW(run_here(gaussian(0.5), input.view(), unfinished.view(), options), Cancelled);
  EXPECT_TRUE(std::isnan(unfinished.voxels.back()));

  run_here(gaussian(0.5), input.view(), unfinished.view());
  EXPECT_TRUE(same_bits(unfinished, output));
}

TEST_P(Runs, GiveTheSameBitsOnOneThread) {
  const auto input = random_volume<float>({90, 80, 70});
  Volume<float> all(input.box);
  Volume<float> one(input.box);
  RunOptions options;
  options.threads = 1;
  run_here(gaussian(2), input.view(), all.view());
  run_here(gaussian(2), input.view(), one.view(), options);
  EXPECT_TRUE(same_bits(one, all));
}

TEST_P(Runs, FromManyThreadsEqualTheirSerialResults) {
  const auto input = random_volume<float>({41, 37, 19});
  std::atomic<int> wrong = 0;
  std::vector<std::thread> threads;
  for (int i = 1; i <= 8; ++i) {
    Volume<float> serial(input.box);
    run_here(gaussian(0.7 * i), input.view(), serial.view());
    threads.emplace_back([&, i, serial] {
      for (int round = 0; round < 100; ++round) {
        Volume<float> output(input.box);
        run_here(gaussian(0.7 * i), input.view(), output.view());
        wrong += same_bits(output, serial) ? 0 : 1;
      }
    });
  }
  for (std::thread& thread : threads) thread.join();
  EXPECT_EQ(wrong, 0);
}

TEST_P(Runs, CanBeCalledFromTheCallersOwnTasks) {
  const Volume<float> input(Index3{128, 128, 32}, 1);
  tbb::parallel_for(0, 100, [&](int /*task*/) {
    thread_local int depth = 0;
    EXPECT_EQ(++depth, 1) << "one run started inside another";
    Volume<float> output(input.box);
    run_here({}, input.view(), output.view());
    --depth;
  });
}

TEST_P(Runs, RefuseWeightsThatOverflowTheArithmetic) {
  const Volume<float> input(Index3{4, 4, 4}, 1);
  Volume<float> narrow(input.box);
  Volume<double> wide(input.box);
  const Pipeline pipeline = {Separable{{Taps{1e39, 1}, Taps{1}, Taps{1}}}};
  EXPECT_THAT([&] { run_here(pipeline, input.view(), narrow.view()); },
              ThrowsMessage<InvalidArgument>(HasSubstr("float64")));
  run_here(pipeline, input.view(), wide.view());
  EXPECT_EQ(wide.voxels[0], 1e39);
  EXPECT_EQ(run_here({}, wide.view(), narrow.view()).saturated_voxels, 64);
}

TEST_P(Runs, ReachVoxelsPastTwoToThe31) {
  const Box volume{{}, {1352, 1650, 1154}};
  const std::unique_ptr<void, decltype(&std::free)> zeros(std::calloc(volume.voxels(), 1),
                                                          std::free);
  ASSERT_NE(zeros, nullptr);
  const auto memory = allocate_host(volume.voxels());
  const View input = View::packed(zeros.get(), VoxelType::UInt8, volume);
  const View output = View::packed(memory.get(), VoxelType::UInt8, volume);

  const Box blob{{1300, 1600, 1140}, {9, 9, 9}};
  ASSERT_GT(input.offset_of(blob.begin), std::int64_t{1} << 31);
  for_each_position(blob, [&](Index3 position) { *input.at<std::uint8_t>(position) = 200; });
  run_here(gaussian(0.4), input, output);

  const Box crop = blob.grown({5, 5, 5});
  EXPECT_TRUE(matches_reference(gaussian(0.4), input.cropped(crop), output.cropped(crop)));
  EXPECT_EQ(*output.at<std::uint8_t>(blob.begin + Index3{4, 4, 4}), 200);
}

// From its second use a pooled block is pinned, and the GPU reaches it without staging.
TEST_P(Runs, WorkBetweenPooledBlocksHoweverOftenTheyAreReused) {
  const auto input = random_volume<float>({256, 256, 70});
  Volume<float> expected(input.box);
  run_here(gaussian(1), input.view(), expected.view());
  for (int use = 0; use < 3; ++use) {
    const auto from = allocate_host(input.view().bytes());
    const auto to = allocate_host(input.view().bytes());
    std::memcpy(from.get(), input.voxels.data(), input.view().bytes());
    std::memset(to.get(), 0xff, input.view().bytes());
    run_here(gaussian(1), View::packed(from.get(), VoxelType::Float32, input.box),
             View::packed(to.get(), VoxelType::Float32, input.box));
    EXPECT_EQ(std::memcmp(to.get(), expected.voxels.data(), input.view().bytes()), 0);
  }
  release_memory();
}

VOLFILT_ON_EACH_DEVICE(Runs);

TEST(Devices, CudaNeverFallsBack) {
  const Volume<float> input(Index3{2, 2, 2});
  Volume<float> output(input.box);
  RunOptions options;
  options.device = Device::cuda(1000);
  EXPECT_THROW(run({}, input.view(), output.view(), options), DeviceError);
}

TEST(Devices, AutoLeavesASmallJobToTheCpu) {
  const auto input = random_volume<float>({8, 8, 8});
  Volume<float> output(input.box);
  RunOptions options;
  options.device = {};
  const RunReport report = run(gaussian(1), input.view(), output.view(), options);
  EXPECT_EQ(report.device, Device::cpu());
  EXPECT_EQ(report.fallback, "");
}

using AutoWithAGpu = OnGpu;

TEST_F(AutoWithAGpu, TakesItForALargeJobUnlessTheJobCannotFit) {
  const auto input = random_volume<float>({128, 128, 128});
  Volume<float> output(input.box);
  const Pipeline pipeline = {random_convolve({9, 9, 9})};
  RunOptions options;
  options.device = {};
  warm_up(pipeline, {input.box.size, VoxelType::Float32, VoxelType::Float32, 100'000}, options);
  EXPECT_EQ(run(pipeline, input.view(), output.view(), options).device, Device::cuda());

  options.gpu_memory = 1000;
  Volume<float> instead(input.box);
  const RunReport report = run(pipeline, input.view(), instead.view(), options);
  EXPECT_EQ(report.device, Device::cpu());
  EXPECT_THAT(report.fallback, HasSubstr("thinnest slab needs"));
  EXPECT_TRUE(is_near(instead.view(), output.view(),
                      tolerance(pipeline, input.view(), VoxelType::Float32)));
}

TEST(HostPool, ReusesABlockAndRefusesTheImpossible) {
  release_memory();
  auto block = allocate_host(8 << 20);
  *static_cast<char*>(block.get()) = 'x';
  const auto other = allocate_host(8 << 20);
  EXPECT_NE(other, block);
  block.reset();
  EXPECT_EQ(*static_cast<char*>(allocate_host(7 << 20).get()), 'x');
  EXPECT_THROW(allocate_host(std::int64_t{1} << 60), OutOfMemory);
}

}  // namespace
}  // namespace volfilt::test
