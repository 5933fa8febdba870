// Pipelines on the caller's own device memory and stream.

#include <gmock/gmock.h>

#include <atomic>
#include <future>
#include <thread>

#include "kernels/primitives.h"
#include "runtime/pools.h"
#include "support/device_volume.h"
#include "support/devices.h"
#include "support/reference.h"
#include "volfilt/memory.h"
#include "volfilt/run_on_stream.h"

namespace volfilt::test {
namespace {

using gpu::check;
using Streams = OnGpu;

Pipeline chain() {
  return {random_separable({5, 27, 27}, Boundary::Wrap), random_convolve({3, 3, 3}),
          RecursiveGaussian{1, 2},
          random_convolve({4, 3, 2}, Boundary::Zero, Convolve::Method::Fft)};
}

// First in its file, so that the capture also meets the library's first call.
TEST_F(Streams, CanBeCapturedInAGraph) {
  const auto input = random_volume<std::int16_t>({40, 30, 20});
  const DeviceVolume from(input);
  const DeviceVolume to(Volume<float>(Box{{4, 0, 1}, {30, 30, 5}}));
  const gpu::Stream stream;

  cudaGraph_t graph = nullptr;
  cudaGraphExec_t runnable = nullptr;
  check(cudaStreamBeginCapture(stream.get(), cudaStreamCaptureModeGlobal), "begin a capture");
  run_on_stream(chain(), from.view(), to.view(), stream.get());
  check(cudaStreamEndCapture(stream.get(), &graph), "end a capture");
  EXPECT_THAT(to.download().voxels, ::testing::Each(::testing::IsNan()));

  check(cudaGraphInstantiate(&runnable, graph, 0), "instantiate a graph");
  check(cudaGraphLaunch(runnable, stream.get()), "launch a graph");
  EXPECT_TRUE(matches_reference(chain(), input.view(), to.download().view()));
  check(cudaGraphExecDestroy(runnable), "destroy a graph");
  check(cudaGraphDestroy(graph), "destroy a graph");
}

TEST_F(Streams, AreNeverWaitedFor) {
  const auto input = random_volume<float>({40, 30, 20});
  const DeviceVolume from(input);
  const DeviceVolume to(Volume<float>(input.box));
  const gpu::Stream stream;
  run_on_stream(chain(), from.view(), to.view(), stream.get());  // CUDA loads the kernels here.

  // The stream is held until the call has returned, so a call that waited would never return.
  std::atomic<bool> returned = false;
  const auto hold = [](void* flag) {
    while (!*static_cast<std::atomic<bool>*>(flag)) std::this_thread::yield();
  };
  check(cudaLaunchHostFunc(stream.get(), hold, &returned), "hold a stream");
  run_on_stream(chain(), from.view(), to.view(), stream.get());
  returned = true;
  EXPECT_TRUE(matches_reference(chain(), input.view(), to.download().view()));
}

TEST_F(Streams, CanBeFilledByANewThread) {
  const auto input = random_volume<float>({64, 30, 20});
  const DeviceVolume from(input);
  const DeviceVolume to(Volume<float>(input.box));
  const Pipeline dense = {random_convolve({3, 3, 3})};
  const DeviceVolume first(input);
  run_on_stream(dense, from.view(), first.view(), nullptr);
  std::async(std::launch::async, [&] {
    run_on_stream(dense, from.view(), to.view(), nullptr);
  }).get();
  EXPECT_TRUE(matches_reference(dense, input.view(), to.download().view()));
}

TEST_F(Streams, RefuseHostMemory) {
  const auto input = random_volume<float>({4, 4, 4});
  const DeviceVolume to(input);
  EXPECT_THAT([&] { run_on_stream({}, input.view(), to.view(), nullptr); },
              ::testing::ThrowsMessage<InvalidArgument>(::testing::HasSubstr("host memory")));
}

std::uint64_t pool_bytes(cudaMemPoolAttr which) {
  std::uint64_t bytes = 0;
  check(cudaDeviceSynchronize(), "finish");
  check(cudaMemPoolGetAttribute(gpu::Pools::of_current_device().queue(nullptr).pool, which, &bytes),
        "describe the pool");
  return bytes;
}

using DeviceMemory = OnGpu;

TEST_F(DeviceMemory, StaysLevelThroughRunsAbortsAndFailuresAndCanBeReleased) {
  const auto input = random_volume<std::int16_t>({20, 20, 40});
  Volume<std::int16_t> output(input.box);
  const Pipeline pipeline = {random_separable({3, 3, 3})};
  RunOptions options{Device::cuda(), 0, 40'000, {}};
  run(pipeline, input.view(), output.view(), options);
  const std::uint64_t reserved = pool_bytes(cudaMemPoolAttrReservedMemCurrent);

  for (int cycle = 0; cycle < 1000; ++cycle)
    run(pipeline, input.view(), output.view(), {Device::cuda(), 0, 0, {}});
  options.progress = [](double done) { return done < 0.3; };
  for (int cycle = 0; cycle < 10; ++cycle) {
    EXPECT_THROW(run(pipeline, input.view(), output.view(), options), Cancelled);
  }
  EXPECT_THAT(
      [] { gpu::Pools::of_current_device().queue(nullptr).allocate(std::int64_t{1} << 44); },
      ::testing::ThrowsMessage<OutOfMemory>(::testing::HasSubstr("MiB of GPU memory")));
  run(pipeline, input.view(), output.view(), {Device::cuda(), 0, 0, {}});
  EXPECT_TRUE(matches_reference(pipeline, input.view(), output.view()));

  EXPECT_EQ(pool_bytes(cudaMemPoolAttrUsedMemCurrent), 0U);
  EXPECT_LE(pool_bytes(cudaMemPoolAttrReservedMemCurrent), reserved);
  release_memory();
  EXPECT_EQ(pool_bytes(cudaMemPoolAttrReservedMemCurrent), 0U);
}

TEST_F(Streams, ReachVoxelsPastTwoToThe31) {
  constexpr std::int64_t kSlicePitch = (std::int64_t{1} << 30) + 4096;
  const auto input = random_volume<float>({36, 30, 3});
  void* memory = nullptr;
  if (cudaMalloc(&memory, (2 * kSlicePitch + 4096) * sizeof(float)) != cudaSuccess) {
    GTEST_SKIP() << "this needs 9 GiB of GPU memory";
  }
  const std::unique_ptr<void, gpu::Release<cudaFree>> owner(memory);

  // The views interleave, so they go to the primitives, which allow that.
  const gpu::Queue queue = gpu::Pools::of_current_device().queue(nullptr);
  const DeviceVolume packed(input);
  for (const std::int64_t row_pitch : {36, 37}) {
    const View from{memory, VoxelType::Float32, input.box, row_pitch, kSlicePitch};
    const View to{static_cast<float*>(memory) + 2048, from.type, from.box, row_pitch, kSlicePitch};
    const DeviceVolume result(Volume<float>(input.box));
    const auto expect_right = [&](const auto& op) {
      gpu::convert(queue, packed.view(), from, nullptr);
      gpu::filter(queue, op, from, to);
      gpu::convert(queue, to, result.view(), nullptr);
      EXPECT_TRUE(matches_reference({op}, input.view(), result.download().view()));
    };
    expect_right(random_separable({5, 5, 5}));
    expect_right(random_separable({25, 25, 1}));
    expect_right(random_separable({1, 1, 25}));
    expect_right(random_convolve({3, 3, 3}));
    expect_right(random_convolve({2, 3, 3}));
  }
}

}  // namespace
}  // namespace volfilt::test
