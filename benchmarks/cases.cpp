#include "cases.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <exception>
#include <random>

#include "volfilt/recipes.h"

namespace volfilt::bench {
namespace {

constexpr int kSamples = 7;

bool failed = false;

void report(const Figures& figures, benchmark::State& state) {
  const double floor = std::max(figures.copy, figures.arithmetic);
  state.SetIterationTime(figures.time);
  state.counters["floor_ms"] = floor * 1e3;
  state.counters["x_floor"] = figures.time / floor;
  state.counters["x_copy"] = figures.time / figures.copy;
  state.counters["ns_per_voxel"] = figures.time * 1e9 / static_cast<double>(figures.voxels);
  if (figures.itk) {
    state.counters["itk_ms"] = *figures.itk * 1e3;
    state.counters["x_itk"] = *figures.itk / figures.time;
  }
  if (figures.extra_host_bytes) {
    state.counters["extra_host_mib"] = static_cast<double>(*figures.extra_host_bytes) / (1 << 20);
  }
}

}  // namespace

void add_case(const std::string& name, const std::function<Figures()>& measure) {
  const auto run = [measure](benchmark::State& state) {
    while (state.KeepRunning()) {
      try {
        report(measure(), state);
      } catch (const std::exception& error) {
        state.SkipWithError(error.what());
        failed = true;
      }
    }
  };
  benchmark::RegisterBenchmark(name.c_str(), run)
      ->Iterations(1)
      ->UseManualTime()
      ->Unit(benchmark::kMillisecond);
}

bool any_case_failed() {
  return failed;
}

double median(std::vector<double> samples) {
  std::sort(samples.begin(), samples.end());
  return (samples[(samples.size() - 1) / 2] + samples[samples.size() / 2]) / 2;
}

double median_of(const std::function<double()>& sample) {
  std::vector<double> samples(kSamples);
  std::generate(samples.begin(), samples.end(), sample);
  return median(samples);
}

double time_of(const std::function<void()>& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

Filter separable(int x, int y, int z) {
  const recipes::Gaussian blur{
      {recipes::voxels(x / 4.0), recipes::voxels(y / 4.0), recipes::voxels(z / 4.0)},
      recipes::Gaussian::Method::Sampled};
  return {"separable:" + std::to_string(x) + "," + std::to_string(y) + "," + std::to_string(z),
          blur.make({1, 1, 1}).pipeline, 2 * (x + y + z) + 3};
}

Filter separable(int radius) {
  return separable(radius, radius, radius);
}

Kernel random_kernel(std::int64_t size) {
  Kernel kernel{{size, size, size}, std::vector<double>(size * size * size)};
  std::mt19937 random;
  std::uniform_real_distribution<double> weight(0.1, 1.0);
  std::generate(kernel.weights.begin(), kernel.weights.end(), [&] { return weight(random); });
  return kernel;
}

}  // namespace volfilt::bench
