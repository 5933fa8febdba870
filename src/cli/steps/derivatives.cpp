#include "cli/step.h"
#include "cli/values.h"

namespace volfilt::cli {
namespace {

using Measure = recipes::Derivative::Measure;

template <Measure Which>
class DerivativeStep final : public RecipeStep<recipes::Derivative> {
 public:
  DerivativeStep() { recipe_.measure = Which; }

  Options options() override {
    return {
        width_option("--sigma", "Blur first with this Gaussian, in mm or as 2vox", recipe_.sigma),
        boundary_option(recipe_.boundary),
    };
  }
};

}  // namespace

StepKind gradient_magnitude_step() {
  return {"gradient-magnitude",
          "Find edges: the length of the gradient, per mm",
          {"t1.nii.gz -o edges.nii.gz gradient-magnitude --sigma 1",
           "ct.mha -o edges.mha median gradient-magnitude"},
          create_step<DerivativeStep<Measure::GradientMagnitude>>};
}

StepKind laplacian_step() {
  return {"laplacian",
          "Sum the second derivatives, per square mm",
          {"ct.mha -o blobs.mha laplacian --sigma 2"},
          create_step<DerivativeStep<Measure::Laplacian>>};
}

}  // namespace volfilt::cli
