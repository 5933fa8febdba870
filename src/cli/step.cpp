#include "cli/step.h"

namespace volfilt::cli {

const std::vector<StepKind>& step_kinds() {
  static const std::vector<StepKind> kinds = {
      gaussian_step(),   mean_step(),      median_step(),
      bilateral_step(),  diffusion_step(), gradient_magnitude_step(),
      laplacian_step(),  unsharp_step(),   vesselness_step(),
      dilate_step(),     erode_step(),     open_step(),
      close_step(),      separable_step(), convolve_step(),
      deconvolve_step(), warp_step()};
  return kinds;
}

}  // namespace volfilt::cli
