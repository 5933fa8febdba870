// Times the filters, each beside its floor: the least that this machine could take.
//
//     volfilt_benchmarks --benchmark_filter=device/ --benchmark_out=results.json
//     volfilt_benchmarks --benchmark_filter=sweep/dense
//
// `Time` is the median for one call. `x_floor` and `x_copy` are that time over the floor and over a
// copy of the volume, and `x_itk` is ITK's time over ours. `extra_host_mib` is the peak of host
// memory above the input and the output.

#include <benchmark/benchmark.h>

#include <fstream>
#include <iostream>
#include <string>

#include "cases.h"
#include "volfilt/device.h"

namespace volfilt::bench {
namespace {

std::string cpu_model() {
  std::ifstream info("/proc/cpuinfo");
  for (std::string line; std::getline(info, line);) {
    if (line.rfind("model name", 0) == 0) return line.substr(line.find(':') + 2);
  }
  return "unnamed model";
}

void add_cases() {
  const DeviceList list = list_devices();
  const bool has_gpu = list.why_no_gpu.empty();
  benchmark::AddCustomContext("cpu", cpu_model() + ", " + list.devices[0].name);
  benchmark::AddCustomContext("gpu", has_gpu ? list.devices[1].name : "none");

  if (!has_gpu) std::cerr << "Leaving out the cases that need a GPU: " << list.why_no_gpu << '\n';
  if constexpr (kHasCuda) {
    if (has_gpu)
      add_device_cases(benchmark::GetBenchmarkFilter().find("sweep") != std::string::npos);
  }
  add_host_cases();
  if constexpr (kHasItk) {
    add_update_cases(has_gpu);
  } else {
    std::cerr << "Leaving out the cases that need ITK: this build has VOLFILT_ITK=OFF\n";
  }
}

}  // namespace
}  // namespace volfilt::bench

int main(int argc, char** argv) {
  if constexpr (volfilt::bench::kHasItk) {
    if (argc == 3 && std::string(argv[1]) == volfilt::bench::kFirstCallsOption) {
      volfilt::bench::print_first_calls(argv[2]);
      return 0;
    }
  }
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  volfilt::bench::add_cases();
  const bool ran_any = benchmark::RunSpecifiedBenchmarks() > 0;
  benchmark::Shutdown();
  return ran_any && !volfilt::bench::any_case_failed() ? 0 : 1;
}
