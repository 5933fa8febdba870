#include "gpu.h"

#include <array>
#include <vector>

#include "cases.h"
#include "runtime/handles.h"

namespace volfilt::bench {
namespace {

using gpu::check;

constexpr int kSamples = 7;
constexpr int kCallsPerSample = 4;

constexpr int kThreads = 256;
constexpr int kBlocksPerMultiprocessor = 32;
constexpr int kFmaChains = 8;  // Independent sums, which hide an FMA's latency.
constexpr int kFmaSteps = 4096;

/// Unlike `gpu::Event`, this keeps the time.
class Timestamp {
 public:
  Timestamp() {
    cudaEvent_t event = nullptr;
    check(cudaEventCreate(&event), "create an event");
    event_.reset(event);
  }

  void record(cudaStream_t stream) const {
    check(cudaEventRecord(event_.get(), stream), "record an event");
  }

  double seconds_since(const Timestamp& earlier) const {
    float milliseconds = 0;
    check(cudaEventElapsedTime(&milliseconds, earlier.event_.get(), event_.get()), "read a time");
    return milliseconds / 1e3;
  }

 private:
  std::unique_ptr<CUevent_st, gpu::Release<cudaEventDestroy>> event_;
};

__global__ void noise_kernel(float* values, std::int64_t count) {
  const std::int64_t index = std::int64_t{blockIdx.x} * kThreads + threadIdx.x;
  if (index >= count) return;
  auto bits = static_cast<std::uint64_t>(index);
  for (int round = 0; round < 3; ++round) bits = (bits ^ (bits >> 32)) * 0x9e3779b97f4a7c15;
  values[index] = static_cast<float>(bits >> 40) * (100.0f / (1 << 24));
}

template <class Real>
__global__ void fma_kernel(Real weight, Real* totals) {
  Real sums[kFmaChains];
  for (int chain = 0; chain < kFmaChains; ++chain) sums[chain] = threadIdx.x + chain;
#pragma unroll 64
  for (int step = 0; step < kFmaSteps; ++step) {
    for (Real& sum : sums) sum = fma(sum, weight, Real{1});
  }
  Real total = 0;
  for (const Real sum : sums) total += sum;
  totals[blockIdx.x * kThreads + threadIdx.x] = total;
}

template <class Real>
double measure_fma_rate() {
  int multiprocessors = 0;
  check(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount,
                               gpu::current_device()),
        "count the multiprocessors");
  const int blocks = multiprocessors * kBlocksPerMultiprocessor;
  const std::int64_t threads = std::int64_t{blocks} * kThreads;
  const auto totals = allocate_device(threads * sizeof(Real));
  const double time = time_on_gpu([&](cudaStream_t stream) {
    fma_kernel<<<blocks, kThreads, 0, stream>>>(Real{0.999}, static_cast<Real*>(totals.get()));
    check(cudaGetLastError(), "launch the FMA kernel");
  });
  return static_cast<double>(threads) * kFmaChains * kFmaSteps / time;
}

void copy(void* to, const void* from, std::int64_t bytes, cudaStream_t stream) {
  check(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDefault, stream), "copy");
}

}  // namespace

std::shared_ptr<void> allocate_device(std::int64_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes), "allocate a volume");
  return {memory, gpu::Release<cudaFree>()};
}

std::shared_ptr<void> copy_to_device(const ConstView& host) {
  std::shared_ptr<void> memory = allocate_device(host.bytes());
  check(cudaMemcpy(memory.get(), host.data, host.bytes(), cudaMemcpyHostToDevice),
        "upload a volume");
  return memory;
}

void fill_with_noise(const View& volume) {
  const std::int64_t count = volume.box.voxels();
  const auto memory = allocate_device(count * sizeof(float));
  auto* noise = static_cast<float*>(memory.get());
  const gpu::Stream stream;
  noise_kernel<<<(count + kThreads - 1) / kThreads, kThreads, 0, stream.get()>>>(noise, count);
  check(cudaGetLastError(), "launch the noise kernel");
  run_on_stream({}, view_of(noise, volume.box.size), volume, stream.get());
  stream.wait();
}

double time_on_gpu(const std::function<void(CUstream_st*)>& enqueue) {
  // The calls before the first timestamp are the warm-up, and let the host get ahead of the GPU.
  const gpu::Stream stream;
  const std::array<Timestamp, kSamples + 1> timestamps;
  for (const Timestamp& timestamp : timestamps) {
    for (int call = 0; call < kCallsPerSample; ++call) enqueue(stream.get());
    timestamp.record(stream.get());
  }
  stream.wait();

  std::vector<double> samples;
  for (int sample = 0; sample < kSamples; ++sample) {
    samples.push_back(timestamps[sample + 1].seconds_since(timestamps[sample]) / kCallsPerSample);
  }
  return median(samples);
}

double time_device_copy(void* to, const void* from, std::int64_t bytes) {
  return time_on_gpu([&](cudaStream_t stream) { copy(to, from, bytes, stream); });
}

double time_bus(std::int64_t bytes) {
  const auto host_input = gpu::allocate_pinned(bytes);
  const auto host_output = gpu::allocate_pinned(bytes);
  const auto device_input = allocate_device(bytes);
  const auto device_output = allocate_device(bytes);
  const gpu::Stream download;
  const gpu::Event done;
  return time_on_gpu([&](cudaStream_t upload) {
    copy(device_input.get(), host_input.get(), bytes, upload);
    copy(host_output.get(), device_output.get(), bytes, download.get());
    download.record(done);
    check(cudaStreamWaitEvent(upload, done.get()), "order two streams");

    // The next download waits too, so that the two directions always run side by side.
    check(cudaEventRecord(done.get(), upload), "record an event");
    download.follow(done);
  });
}

double time_bus_in_turn(std::int64_t bytes) {
  const auto host = gpu::allocate_pinned(bytes);
  const auto device = allocate_device(bytes);
  return time_on_gpu([&](cudaStream_t stream) {
    copy(device.get(), host.get(), bytes, stream);
    copy(host.get(), device.get(), bytes, stream);
  });
}

double fma_rate(VoxelType arithmetic) {
  if (arithmetic == VoxelType::Float64) {
    static const double rate = measure_fma_rate<double>();
    return rate;
  }
  static const double rate = measure_fma_rate<float>();
  return rate;
}

}  // namespace volfilt::bench
