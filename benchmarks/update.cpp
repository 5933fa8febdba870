// Filters as an ITK program meets them: `Update()` on a new filter, from host memory to host
// memory, beside ITK's own class on the same cores.

#include <benchmark/benchmark.h>
#include <itkMultiThreaderBase.h>
#include <itkVersion.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <iostream>
#include <map>
#include <sstream>
#include <stdexcept>

#include "cases.h"
#include "gpu.h"
#include "host_floors.h"
#include "noise.h"
#include "process.h"
#include "update.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/memory.h"

namespace volfilt::bench {
namespace {

using Shorts = itk::Image<std::int16_t, 3>;

constexpr Index3 kHugeSize{1024, 1024, 1024};
constexpr std::int64_t kHugeBytes = kHugeSize.product() * std::int64_t{sizeof(float)};
constexpr double kSigma = 2;

constexpr double kItkRepeatsBelow = 3;  // Seconds.

template <class Image>
typename Image::Pointer noise_image(Index3 size) {
  auto image = new_image<Image>(size);
  fill_host_with_noise(view_of(image->GetBufferPointer(), size));
  return image;
}

/// The time to move a volume: over the bus and back, or within the host on all threads.
double time_copy(const ConstView& from, Device device, Transfers transfers) {
  if constexpr (kHasCuda) {
    if (device != Device::cpu()) {
      // The bus has one rate for all of these sizes, and pinning gigabytes takes seconds.
      static const double at_once = time_bus(kCubeBytes);
      static const double in_turn = time_bus_in_turn(kCubeBytes);
      return (transfers == Transfers::AtOnce ? at_once : in_turn) *
             static_cast<double>(from.bytes()) / kCubeBytes;
    }
  }
  return time_host_copy(from);
}

template <class Filter>
typename Filter::Pointer gaussian(const typename Filter::InputImageType* input) {
  auto filter = Filter::New();
  filter->SetInput(input);
  filter->SetSigma(kSigma);
  return filter;
}

template <class Filter>
typename Filter::Pointer dense(const Floats* input) {
  const Kernel kernel = random_kernel(7);
  const auto image = new_image<Floats>(kernel.size);
  std::copy(kernel.weights.begin(), kernel.weights.end(), image->GetBufferPointer());
  auto filter = Filter::New();
  filter->SetInput(input);
  filter->SetKernelImage(image);
  return filter;
}

template <class Image>
double time_gaussian(const Image* input, Device device) {
  return time_update(gaussian<DiscreteGaussianImageFilter<Image>>(input), device);
}

double time_capped_gaussian(const Floats* input, Device device) {
  const auto filter = gaussian<DiscreteGaussianImageFilter<Floats>>(input);
  filter->SetGpuMemory(detail::buffer_of(*input).bytes() / 4);
  return time_update(filter, device);
}

double time_three_gaussians(const Floats* input, Device device) {
  using Blur = DiscreteGaussianImageFilter<Floats>;
  const auto first = gaussian<Blur>(input);
  const auto second = gaussian<Blur>(first->GetOutput());
  for (const auto& filter : {first, second}) {
    filter->SetDevice(device);
    filter->ReleaseDataFlagOn();
  }
  return time_update(gaussian<Blur>(second->GetOutput()), device);
}

double time_dense(const Floats* input, Device device) {
  return time_update(dense<ConvolutionImageFilter<Floats>>(input), device);
}

/// ITK is slow, so it gets the better of two runs at most, which then serves every device.
template <class Image>
double time_itk(const Case<Image>& what, const Image* input) {
  static std::map<std::string, double> times;
  const auto sample = [&] {
    const itk::ProcessObject::Pointer filter = what.make_itks(input);
    return time_of([&] { filter->Update(); });
  };
  double& time = times[what.name()];
  if (time == 0) {
    time = sample();
    if (time < kItkRepeatsBelow) time = std::min(time, sample());
  }
  return time;
}

template <class Image>
Figures measure(const Case<Image>& what, Device device) {
  const auto input = noise_image<Image>(what.size);
  const ConstView volume = detail::buffer_of(*input);
  const auto sample = [&] { return what.time_ours(input, device); };
  Figures figures{what.size.product()};
  figures.copy = time_copy(volume, device, what.floor);

  if (what.make_itks) what.make_itks(input);  // Makes any second input, which then stays.

  // The warm-up starts from empty pools, so all that a call needs shows as growth.
  release_memory();
  figures.extra_host_bytes = peak_growth_during(sample) - volume.bytes();
  figures.time = median_of(sample);
  if (what.make_itks) figures.itk = time_itk(what, input.GetPointer());
  return figures;
}

/// The plain Gaussian's first or second call in a process. One fresh process gives both.
Figures measure_early_call(int call, Device device) {
  static std::map<std::string, std::string> outputs;
  std::string& output = outputs[to_string(device)];
  if (output.empty()) {
    output = output_of_fresh_process(kFirstCallsOption + (" " + to_string(device)));
  }
  Figures figures{kCube.product()};
  std::istringstream times(output);
  for (int i = 0; i < call; ++i) times >> figures.time;
  if (!times) throw std::runtime_error("a fresh process printed no time");
  const auto input = noise_image<Floats>(kCube);
  figures.copy = time_copy(detail::buffer_of(*input), device, Transfers::AtOnce);
  return figures;
}

void add_family(const std::string& family, Device device) {
  const auto add = [&](const auto& what) {
    add_case(family + what.name(), [what, device] { return measure(what, device); });
  };

  // ITK's own classes finish these two in a minute or so on a few cores.
  const Case<Floats> plain{"gaussian:2", kCube, time_gaussian<Floats>,
                           gaussian<itk::DiscreteGaussianImageFilter<Floats>>};
  add(plain);
  add(Case<Floats>{
      "dense:7", {256, 256, 256}, time_dense, dense<itk::ConvolutionImageFilter<Floats>>});
  for (const Case<Floats>& what : filter_cases()) add(what);

  add(Case<Shorts>{"gaussian:2", kCube, time_gaussian<Shorts>});
  add(Case<Floats>{"chain:3", kCube, time_three_gaussians, nullptr, Transfers::InTurn});
  if (device != Device::cpu()) add(Case<Floats>{"capped", kCube, time_capped_gaussian});
  if (available_memory() > 4 * kHugeBytes) {
    add(Case<Floats>{"gaussian:2", kHugeSize, time_gaussian<Floats>});
  }
  for (const int call : {1, 2}) {
    add_case(family + "call:" + std::to_string(call) + "/" + plain.name(),
             [call, device] { return measure_early_call(call, device); });
  }
}

}  // namespace

void print_first_calls(const std::string& device) {
  const auto input = noise_image<Floats>(kCube);
  for (int call = 0; call < 2; ++call) {
    std::cout << time_gaussian<Floats>(input, parse_device(device)) << '\n';
  }
}

void add_update_cases(bool with_gpu) {
  const int threads = tbb::this_task_arena::max_concurrency();
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads);
  benchmark::AddCustomContext("itk", std::string(itk::Version::GetITKVersion()) + ", " +
                                         std::to_string(threads) + " threads");

  add_family("update/cpu/", Device::cpu());
  if (with_gpu) add_family("update/cuda/", Device::cuda());
}

}  // namespace volfilt::bench
