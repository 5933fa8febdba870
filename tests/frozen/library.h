// The sample in the library's own types.
//
// Frozen: this holds what release 0.1.0 promised. Add to it, but change and remove nothing. It may
// use only public headers, GoogleTest, support/program.h and the headers of this folder.

#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "frozen/sample.h"
#include "volfilt/run.h"

namespace volfilt::frozen {

inline constexpr Index3 kSize{kSampleSize[0], kSampleSize[1], kSampleSize[2]};

inline Kernel sample_kernel() {
  return {{3, 3, 1}, sample_weights()};
}

inline SideVolume owned_volume(std::vector<float> voxels, Index3 size) {
  const auto owner = std::make_shared<const std::vector<float>>(std::move(voxels));
  return {view_of(owner->data(), size), owner};
}

inline VectorField sample_vectors() {
  return {owned_volume(sample_field(), {3 * kSize.x, kSize.y, kSize.z}),
          VectorField::Layout::Interleaved};
}

inline RunOptions options_for_cpu() {
  RunOptions options;
  options.device = Device::cpu();
  return options;
}

inline std::vector<float> sample_after(const Pipeline& pipeline) {
  const std::vector<float> input = sample_voxels();
  std::vector<float> output(input.size());
  run(pipeline, view_of(input.data(), kSize), view_of(output.data(), kSize), options_for_cpu());
  return output;
}

}  // namespace volfilt::frozen
