#include "cli/step.h"
#include "cli/values.h"
#include "volfilt/error.h"

namespace volfilt::cli {
namespace {

class SeparableConvolution final : public Step {
 public:
  Options options() override {
    const auto taps = [this](int axis) {
      return [this, axis](const std::string& value) { recipe_.taps[axis] = parse_numbers(value); };
    };
    return {
        {"--x", "TAPS",
         "Weights along x, such as 1,2,1. This is true\n"
         "convolution: 1,0,-1 gives next minus previous",
         taps(0)},
        {"--y", "TAPS", "Weights along y. An axis left out is untouched", taps(1)},
        {"--z", "TAPS", "Weights along z", taps(2)},
        flag("--normalize", "Divide each axis's weights by their sum", recipe_.normalize),
        boundary_option(recipe_.boundary),
    };
  }

  void check() const override {
    if (recipe_.taps == decltype(recipe_.taps){}) {
      throw InvalidArgument("give at least one of --x, --y and --z, such as --x 1,2,1");
    }
  }

  recipes::Step make(const io::VolumeInfo& /*input*/) const override { return recipe_.make(); }

 private:
  recipes::SeparableConvolution recipe_;
};

}  // namespace

StepKind separable_step() {
  return {"separable",
          "Convolve each axis with your own weights",
          {"ct.mha -o binomial.mha separable --x 1,2,1 --y 1,2,1 --z 1,2,1 --normalize",
           "ct.mha -o sobel_x.mha separable --x 1,0,-1 --y 1,2,1 --z 1,2,1"},
          create_step<SeparableConvolution>};
}

}  // namespace volfilt::cli
