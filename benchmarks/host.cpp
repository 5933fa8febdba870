// Filters on the CPU, through `run`, into an output that has been written before.

#include "cases.h"
#include "host_floors.h"
#include "noise.h"
#include "volfilt/memory.h"
#include "volfilt/run.h"

namespace volfilt::bench {
namespace {

constexpr int kLargestRadius = 5;

Figures measure(const Filter& blur) {
  const auto input_memory = allocate_host(kCubeBytes);
  const View input = view_of(static_cast<float*>(input_memory.get()), kCube);
  fill_host_with_noise(input);

  // Every radius has the same volume, so the floors are measured once.
  static const double copy = time_host_copy(input);
  static const double fma_rate = host_fma_rate();
  Figures figures{kCube.product()};
  figures.copy = copy;
  figures.arithmetic = static_cast<double>(figures.voxels * blur.fmas_per_voxel) / fma_rate;

  const auto output_memory = allocate_host(kCubeBytes);
  const View output = view_of(static_cast<float*>(output_memory.get()), kCube);
  RunOptions options;
  options.device = Device::cpu();
  const auto filter = [&] { run(blur.pipeline, input, output, options); };
  filter();
  figures.time = median_of([&] { return time_of(filter); });
  return figures;
}

}  // namespace

void add_host_cases() {
  for (int radius = 1; radius <= kLargestRadius; ++radius) {
    const Filter blur = separable(radius);
    add_case("host/" + blur.name + "/" + to_string(kCube) + "/float32",
             [blur] { return measure(blur); });
  }
}

}  // namespace volfilt::bench
