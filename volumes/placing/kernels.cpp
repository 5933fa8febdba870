#include "placing/common.h"
#include "volfilt/resample_kernel.h"

namespace volfilt::detail {
namespace {

ResampledKernel kernel_for(const KernelImage& image, const recipes::Grid& grid, bool resample) {
  if (!image.place.to_space) return {image.kernel, {}};
  const Spacing own = image.place.to_space->spacing();
  Spacing wanted = grid.spacing;
  // The thickness of a single slice is often a default, and says nothing.
  for (int axis = 0; axis < 3; ++axis) {
    if (grid.size[axis] == 1) wanted[axis] = own[axis];
  }
  if (!needs_resampling(image.kernel, own, wanted)) return {image.kernel, {}};
  if (resample) return resample_kernel(image.kernel, own, wanted);
  return {image.kernel,
          {text("its spacing is ", spacing_text(own), " and the image's is ",
                spacing_text(grid.spacing),
                ". It is applied voxel for voxel; `resample-kernel` keeps its size in mm")}};
}

}  // namespace

recipes::Step with_kernel(const KernelImage& kernel, const recipes::Grid& grid, bool resample,
                          const std::function<recipes::Step(const Kernel&)>& use) {
  try {
    const auto [weights, warnings] = kernel_for(kernel, grid, resample);
    recipes::Step step = use(weights);
    step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
    for (std::string& line : step.warnings) line = about(kernel.place, line);
    return step;
  } catch (const InvalidArgument& error) {
    if (kernel.place.name.empty()) throw;
    throw UnfitData(about(kernel.place, error.what()));
  }
}

}  // namespace volfilt::detail
