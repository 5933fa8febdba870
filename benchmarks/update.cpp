// Filters as an ITK program meets them: `Update()` on a new filter, from host memory to host
// memory, beside ITK's own class on the same cores.

#include <benchmark/benchmark.h>
#include <itkMultiThreaderBase.h>
#include <itkVersion.h>
#include <tbb/parallel_for.h>
#include <tbb/task_arena.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <map>
#include <random>
#include <stdexcept>

#include "cases.h"
#include "gpu.h"
#include "volfilt/itk/ConvolutionImageFilter.h"
#include "volfilt/itk/DiscreteGaussianImageFilter.h"
#include "volfilt/memory.h"

namespace volfilt::bench {
namespace {

using Image = itk::Image<float, 3>;

constexpr int kSamples = 7;
constexpr double kItkRepeatsBelow = 3;  // Seconds.

template <class Work>
double time_of(Work work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

template <class Sample>
double median_after_warm_up(Sample sample) {
  sample();
  std::vector<double> samples(kSamples);
  std::generate(samples.begin(), samples.end(), sample);
  return median(samples);
}

Image::Pointer new_image(Index3 size) {
  auto image = Image::New();
  image->SetRegions(detail::region_of<3>({{}, size}));
  image->Allocate();
  return image;
}

Image::Pointer noise_image(Index3 size) {
  auto image = new_image(size);
  float* voxels = image->GetBufferPointer();
  const std::int64_t slice = size.x * size.y;
  tbb::parallel_for(std::int64_t{0}, size.z, [&](std::int64_t z) {
    std::mt19937 random(z);
    std::uniform_real_distribution<float> value(0, 100);
    std::generate_n(voxels + z * slice, slice, [&] { return value(random); });
  });
  return image;
}

/// The time to move the image: over the bus and back, or within the host on all threads.
double time_copy(const Image& image, Device device) {
  const ConstView from = detail::buffer_of(image);
  if constexpr (kHasCuda) {
    if (device != Device::cpu()) return time_bus(from.bytes());
  }
  const auto memory = allocate_host(from.bytes());
  const View to = View::packed(memory.get(), from.type, from.box);
  const auto copy_slice = [&](std::int64_t z) {
    std::memcpy(to.address_of({0, 0, z}), from.address_of({0, 0, z}), to.bytes() / to.box.size.z);
  };
  return median_after_warm_up([&] {
    return time_of([&] { tbb::parallel_for(std::int64_t{0}, to.box.size.z, copy_slice); });
  });
}

/// One `Update()` of our class and one of ITK's, with the same settings. Each returns its time.
struct Filter {
  std::string name;
  std::function<double(const Image*, Device)> time_ours;
  std::function<double(const Image*)> time_itk;
};

template <class Ours, class Configure>
Filter make_filter(const std::string& name, Configure configure) {
  const auto time_update = [configure](auto& filter, const Image* input) {
    filter.SetInput(input);
    configure(filter);
    return time_of([&] { filter.Update(); });
  };
  const auto time_ours = [time_update](const Image* input, Device device) {
    const auto filter = Ours::New();
    filter->SetDevice(device);
    const double time = time_update(*filter, input);
    const Execution& ran = filter->GetExecution();
    if (!ran.engine || ran.engine->device != device) {
      throw std::runtime_error("asked for " + to_string(device) + ", but got " + to_string(ran));
    }
    return time;
  };
  const auto time_itk = [time_update](const Image* input) {
    return time_update(*Ours::Superclass::New(), input);
  };
  return {name, time_ours, time_itk};
}

Filter gaussian(int sigma) {
  return make_filter<DiscreteGaussianImageFilter<Image>>(
      "gaussian:" + std::to_string(sigma), [sigma](auto& filter) { filter.SetSigma(sigma); });
}

Filter dense(std::int64_t size) {
  const Kernel kernel = random_kernel(size);
  const auto image = new_image(kernel.size);
  std::copy(kernel.weights.begin(), kernel.weights.end(), image->GetBufferPointer());
  return make_filter<ConvolutionImageFilter<Image>>(
      "dense:" + std::to_string(size), [image](auto& filter) { filter.SetKernelImage(image); });
}

struct Case {
  Filter filter;
  Index3 size;

  std::string name() const { return filter.name + "/" + to_string(size) + "/float32"; }
};

/// Each is as large as ITK's own class can finish in a minute or so on a few cores.
std::vector<Case> update_cases() {
  return {
      {gaussian(2), {512, 512, 512}},
      {dense(7), {256, 256, 256}},
  };
}

/// ITK is slow, so it gets the better of two runs at most, which then serves every device.
double time_itk(const Case& what, const Image* input) {
  static std::map<std::string, double> times;
  double& time = times[what.name()];
  if (time == 0) {
    time = what.filter.time_itk(input);
    if (time < kItkRepeatsBelow) time = std::min(time, what.filter.time_itk(input));
  }
  return time;
}

Figures measure(const Case& what, Device device) {
  const auto input = noise_image(what.size);
  Figures figures{what.size.product()};
  figures.time = median_after_warm_up([&] { return what.filter.time_ours(input, device); });
  figures.copy = time_copy(*input, device);
  figures.itk = time_itk(what, input);
  return figures;
}

void add_family(const std::string& family, Device device) {
  for (const Case& what : update_cases()) {
    add_case(family + "/" + what.name(), [what, device] { return measure(what, device); });
  }
}

}  // namespace

void add_update_cases(bool with_gpu) {
  const int threads = tbb::this_task_arena::max_concurrency();
  itk::MultiThreaderBase::SetGlobalDefaultNumberOfThreads(threads);
  benchmark::AddCustomContext("itk", std::string(itk::Version::GetITKVersion()) + ", " +
                                         std::to_string(threads) + " threads");

  add_family("update/cpu", Device::cpu());
  if (with_gpu) add_family("update/cuda", Device::cuda());
}

}  // namespace volfilt::bench
