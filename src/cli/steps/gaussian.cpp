#include <optional>

#include "cli/side_files.h"
#include "cli/step.h"
#include "cli/values.h"
#include "volfilt/detail/choices.h"

namespace volfilt::cli {
namespace {

class Gaussian final : public Step {
 public:
  Options options() override {
    return {
        width_option("--sigma",
                     "Standard deviation in mm, or in voxels as 2vox.\n"
                     "X,Y,Z sets each axis, and 0 leaves one alone",
                     sigma_),
        width_option("--fwhm", "Full width at half maximum, in place of --sigma", fwhm_),
        {"--method", "NAME",
         "discrete: exact variance (default with --sigma)\n"
         "sampled: as SciPy, SPM and FSL (default with --fwhm)\n"
         "itk: as ITK's DiscreteGaussianImageFilter\n"
         "recursive: approximate, and as quick at any width",
         [this](const std::string& value) { method_ = detail::parse_gaussian_method(value); }},
        {"--mask", "FILE", "Blur only where this volume is not 0. The rest becomes 0",
         [this](const std::string& value) { mask_.path = value; }},
        flag("--ignore-nan", "Treat NaN as missing: it stays, and does not spread",
             recipe_.ignore_nan),
        boundary_option(recipe_.boundary),
    };
  }

  void check() const override {
    if (sigma_.has_value() == fwhm_.has_value()) {
      throw InvalidArgument("give either --sigma or --fwhm, such as --fwhm 6");
    }
    if (method_ != recipes::Gaussian::Method::Recursive) return;
    if (recipe_.boundary != Boundary::Clamp) {
      throw InvalidArgument("--method recursive has only --boundary clamp");
    }
    if (!mask_.path.empty() || recipe_.ignore_nan) {
      throw InvalidArgument("--method recursive takes neither --mask nor --ignore-nan");
    }
  }

  void read_files() override {
    if (!mask_.path.empty()) mask_.read();
  }

  recipes::Step make(const io::VolumeInfo& input) const override {
    auto recipe = sigma_ ? recipes::Gaussian{*sigma_} : recipes::Gaussian::of_fwhm(*fwhm_);
    recipe.method = method_.value_or(recipe.method);
    recipe.boundary = recipe_.boundary;
    recipe.ignore_nan = recipe_.ignore_nan;
    std::vector<std::string> warnings;
    if (!mask_.path.empty()) recipe.mask = mask_.get().on_grid_of(input, warnings);
    recipes::Step step = recipe.make_for(grid_of(input));
    step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
    return step;
  }

 private:
  recipes::Gaussian recipe_;
  std::optional<recipes::Gaussian::Method> method_;
  std::optional<Lengths> sigma_;
  std::optional<Lengths> fwhm_;
  SideFile<MaskFile> mask_;
};

}  // namespace

StepKind gaussian_step() {
  return {"gaussian",
          "Blur with a Gaussian",
          {"t1.nii.gz -o smooth.nii.gz gaussian --fwhm 6",
           "bold.nii.gz -o smooth.nii.gz gaussian --fwhm 6 --mask brain.nii.gz",
           "ct.mha -o in_plane.mha gaussian --sigma 1.5,1.5,0",
           "ct.mha -o like_scipy.mha gaussian --sigma 2vox --method sampled --boundary reflect"},
          create_step<Gaussian>};
}

}  // namespace volfilt::cli
