#include "cli/side_files.h"
#include "cli/step.h"
#include "cli/values.h"
#include "io/volume_file.h"
#include "volfilt/detail/parse_name.h"
#include "volfilt/detail/text.h"
#include "volfilt/resample_kernel.h"

namespace volfilt::cli {
namespace {

constexpr std::array<std::string_view, 3> kMethods = {"auto", "direct", "fft"};

class Convolution final : public Step {
 public:
  Options options() override {
    return {
        {"--kernel", "FILE", "A volume of weights, of any size, applied voxel for voxel",
         [this](const std::string& value) { file_.path = value; }},
        flag("--resample-kernel", "Resample the kernel to the image's spacing, keeping its sum",
             resample_),
        flag("--normalize", "Divide the kernel by its sum", normalize_),
        {"--method", "NAME", "auto (default), direct or fft",
         [this](const std::string& value) {
           method_ = detail::parse_name<Convolve::Method>(value, kMethods, "method");
         }},
        boundary_option(boundary_),
    };
  }

  void check() const override {
    if (file_.path.empty()) throw InvalidArgument("give the weights with --kernel FILE");
  }

  recipes::Step make(const io::VolumeInfo& input) const override {
    const KernelFile& file = file_.get();
    try {
      const auto [kernel, warnings] = kernel_for(file, input);
      recipes::Step step = recipes::Convolution{kernel, normalize_, boundary_, method_}.make();
      step.warnings.insert(step.warnings.end(), file.warnings.begin(), file.warnings.end());
      for (const std::string& line : warnings) step.warnings.push_back(file_.path + ": " + line);
      return step;
    } catch (const InvalidArgument& error) {
      throw io::FileError(file_.path, error.what());
    }
  }

 private:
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

  ReadOnce<KernelFile> file_;
  bool resample_ = false;
  bool normalize_ = false;
  Boundary boundary_ = Boundary::Clamp;
  Convolve::Method method_ = Convolve::Method::Auto;
};

}  // namespace

StepKind convolve_step() {
  return {"convolve",
          "Convolve with a 3D kernel from a file",
          {"pet.nii -o blurred.nii convolve --kernel psf.nii --resample-kernel --normalize",
           "ct.mha -o edges.mha convolve --kernel laplacian.mha --boundary mirror"},
          create_step<Convolution>};
}

}  // namespace volfilt::cli
