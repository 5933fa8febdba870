// The steps that take a kernel from a file.

#include "cli/side_files.h"
#include "cli/step.h"
#include "cli/values.h"
#include "io/volume_file.h"
#include "volfilt/detail/choices.h"
#include "volfilt/detail/text.h"
#include "volfilt/resample_kernel.h"

namespace volfilt::cli {
namespace {

class KernelStep : public Step {
 public:
  void check() const override {
    if (file_.path.empty()) throw InvalidArgument("give the weights with --kernel FILE");
  }

  void read_files() override {
    file_.read();
    // Weights that suit no image are refused here, and not once for each input.
    io::naming_file(file_.path, [&] {
      make_with({file_.get().kernel, normalize_, boundary_}, recipes::Grid{{1, 1, 1}});
    });
  }

  recipes::Step make(const io::VolumeInfo& input) const override {
    const KernelFile& file = file_.get();
    return io::naming_file(file_.path, [&] {
      const auto [kernel, warnings] = kernel_for(file, input);
      recipes::Step step = make_with({kernel, normalize_, boundary_}, grid_of(input));
      step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
      for (std::string& line : step.warnings) line.insert(0, file_.path + ": ");
      step.warnings.insert(step.warnings.begin(), file.warnings.begin(), file.warnings.end());
      return step;
    });
  }

 protected:
  Options kernel_options_and(const Option& own) {
    return {
        {"--kernel", "FILE", "A volume of weights, of any size, applied voxel for voxel",
         [this](const std::string& value) { file_.path = value; }},
        flag("--resample-kernel", "Resample the kernel to the image's spacing, keeping its sum",
             resample_),
        flag("--normalize", "Divide the kernel by its sum", normalize_),
        own,
        boundary_option(boundary_),
    };
  }

 private:
  virtual recipes::Step make_with(recipes::Convolution blur, const recipes::Grid& grid) const = 0;

  ResampledKernel kernel_for(const KernelFile& file, const io::VolumeInfo& input) const {
    Spacing wanted = input.affine.spacing();
    // The thickness of a single slice is often a default, and says nothing.
    for (int axis = 0; axis < 3; ++axis) {
      if (input.size[axis] == 1) wanted[axis] = file.spacing[axis];
    }
    if (!needs_resampling(file.kernel, file.spacing, wanted)) return {file.kernel, {}};
    if (resample_) return resample_kernel(file.kernel, file.spacing, wanted);
    return {
        file.kernel,
        {detail::text("its spacing is ", spacing_text(file.spacing), " and the image's is ",
                      spacing_text(input.affine.spacing()),
                      ". It is applied voxel for voxel; --resample-kernel keeps its size in mm")}};
  }

  SideFile<KernelFile> file_;
  bool resample_ = false;
  bool normalize_ = false;
  Boundary boundary_ = Boundary::Clamp;
};

class Convolution final : public KernelStep {
 public:
  Options options() override {
    return kernel_options_and(
        {"--method", "NAME", "auto (default), direct or fft",
         [this](const std::string& value) { method_ = detail::parse_convolve_method(value); }});
  }

 private:
  recipes::Step make_with(recipes::Convolution blur, const recipes::Grid& /*grid*/) const override {
    blur.method = method_;
    return blur.make();
  }

  Convolve::Method method_ = Convolve::Method::Auto;
};

class Deconvolution final : public KernelStep {
 public:
  Options options() override { return kernel_options_and(iterations_option(iterations_)); }

 private:
  recipes::Step make_with(recipes::Convolution blur, const recipes::Grid& grid) const override {
    const recipes::Deconvolution recipe{blur.kernel, iterations_, blur.normalize, blur.boundary};
    return recipe.make_for_a_blur(grid);
  }

  std::int64_t iterations_ = recipes::Deconvolution{}.iterations;
};

}  // namespace

StepKind convolve_step() {
  return {"convolve",
          "Convolve with a 3D kernel from a file",
          {"pet.nii -o blurred.nii convolve --kernel psf.nii --resample-kernel --normalize",
           "ct.mha -o edges.mha convolve --kernel laplacian.mha --boundary mirror"},
          create_step<Convolution>};
}

StepKind deconvolve_step() {
  return {"deconvolve",
          "Undo a known blur by Richardson and Lucy's method",
          {"pet.nii -o sharp.nii deconvolve --kernel psf.nii --resample-kernel",
           "stack.mha -o sharp.mha deconvolve --kernel psf.mha --iterations 30"},
          create_step<Deconvolution>};
}

}  // namespace volfilt::cli
