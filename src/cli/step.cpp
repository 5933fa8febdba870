#include "cli/step.h"

namespace volfilt::cli {

const std::vector<StepKind>& step_kinds() {
  static const std::vector<StepKind> kinds = {gaussian_step(), separable_step(), convolve_step()};
  return kinds;
}

}  // namespace volfilt::cli
