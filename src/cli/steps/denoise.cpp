// The steps that smooth and keep edges.

#include <optional>

#include "cli/step.h"
#include "cli/values.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

/// Neither width has a default: one sets the cost, and the other depends on the image's units.
class BilateralStep final : public Step {
 public:
  Options options() override {
    return {
        width_option("--sigma", "The Gaussian over distance, in mm or as 2vox", sigma_),
        {"--range-sigma", "X",
         "The Gaussian over differences, in the image's units.\n"
         "Set it above the noise and below the edges to keep",
         [this](const std::string& value) { range_sigma_ = parse_number(value, Sign::Positive); }},
    };
  }

  void check() const override {
    if (sigma_ && range_sigma_) return;
    throw InvalidArgument("give --sigma and --range-sigma, such as --sigma 1.5 --range-sigma 50");
  }

  recipes::Step make(const io::VolumeInfo& input) const override {
    return recipes::Bilateral{*sigma_, *range_sigma_}.make(grid_of(input));
  }

 private:
  std::optional<Lengths> sigma_;
  std::optional<double> range_sigma_;
};

class DiffusionStep final : public RecipeStep<recipes::Diffusion> {
 public:
  Options options() override {
    return {
        iterations_option(recipe_.iterations),
        number_option("--conductance", "Higher values smooth stronger edges too", Sign::Positive,
                      recipe_.conductance),
        {"--time-step", "X", "Of each iteration (default: the smallest spacing / 16)",
         [this](const std::string& value) {
           recipe_.time_step = parse_number(value, Sign::Positive);
         }},
    };
  }
};

}  // namespace

StepKind bilateral_step() {
  return {"bilateral",
          "Denoise by averaging nearby voxels of like value",
          {"ct.mha -o clean.mha bilateral --sigma 1.5 --range-sigma 50"},
          create_step<BilateralStep>};
}

StepKind diffusion_step() {
  return {"diffusion",
          "Denoise by diffusion that stops at edges",
          {"t1.nii.gz -o clean.nii.gz diffusion",
           "ct.mha -o flat.mha diffusion --iterations 20 --conductance 2"},
          create_step<DiffusionStep>};
}

}  // namespace volfilt::cli
