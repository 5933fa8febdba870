// The steps that bring out detail.

#include "cli/step.h"
#include "cli/values.h"

namespace volfilt::cli {
namespace {

class UnsharpStep final : public RecipeStep<recipes::Unsharp> {
 public:
  Options options() override {
    return {
        width_option("--sigma", "The size of the detail, in mm (default: 1) or as 2vox",
                     recipe_.sigma),
        number_option("--amount", "How much of the detail to add", Sign::Any, recipe_.amount),
        number_option("--threshold", "Leave detail weaker than this alone", Sign::NotNegative,
                      recipe_.threshold),
    };
  }
};

class VesselnessStep final : public RecipeStep<recipes::Vesselness> {
 public:
  // In a clinical scan, a scale of 1 mm alone finds mostly noise.
  Options options() override {
    Objectness& score = recipe_.objectness;
    return {
        {"--sigmas", "LIST",
         "Scales in mm. A tube answers most at a sigma of about\n0.7 of its radius (default: "
         "1,2,4)",
         [this](const std::string& value) { recipe_.sigmas = parse_scales(value); }},
        number_option("--alpha", "Higher values reject plates more", Sign::NotNegative,
                      score.alpha),
        number_option("--beta", "Lower values reject blobs more", Sign::Positive, score.beta),
        number_option(
            "--gamma",
            "The level of noise, in the image's units. Lower it for\nan image scaled to 0 to 1",
            Sign::NotNegative, score.gamma),
        {"--dark", "", "Find dark tubes, such as airways, not bright ones",
         [&score](const std::string&) { score.bright = false; }},
    };
  }
};

}  // namespace

StepKind unsharp_step() {
  return {"unsharp",
          "Sharpen by adding what a blur would take away",
          {"t1.nii.gz -o sharp.nii.gz unsharp",
           "ct.mha -o sharp.mha unsharp --sigma 2 --amount 1 --threshold 20"},
          create_step<UnsharpStep>};
}

StepKind vesselness_step() {
  return {"vesselness",
          "Enhance tubes with Frangi's measure",
          {"angio.mha -o vessels.mha vesselness --sigmas 1,2,4,8",
           "ct.mha -o airways.mha vesselness --sigmas 1,2 --dark --gamma 100"},
          create_step<VesselnessStep>};
}

}  // namespace volfilt::cli
