#include "cli/step.h"
#include "cli/values.h"
#include "io/volume_file.h"
#include "volfilt/detail/parse_name.h"

namespace volfilt::cli {
namespace {

constexpr std::array<std::string_view, 3> kMethods = {"auto", "direct", "fft"};

class Convolution final : public Step {
 public:
  Options options() override {
    return {
        {"--kernel", "FILE", "A volume of weights, of any size, applied voxel for voxel",
         [this](const std::string& value) { path_ = value; }},
        flag("--normalize", "Divide the kernel by its sum", normalize_),
        {"--method", "NAME", "auto (default), direct or fft",
         [this](const std::string& value) {
           method_ = detail::parse_name<Convolve::Method>(value, kMethods, "method");
         }},
        boundary_option(boundary_),
    };
  }

  void check() const override {
    if (path_.empty()) throw InvalidArgument("give the weights with --kernel FILE");
  }

  recipes::Step make(const io::VolumeInfo& /*input*/) const override {
    std::vector<std::string> warnings;
    const recipes::Convolution recipe{read_kernel(path_, warnings), normalize_, boundary_, method_};
    try {
      recipes::Step step = recipe.make();
      step.warnings.insert(step.warnings.end(), warnings.begin(), warnings.end());
      return step;
    } catch (const InvalidArgument& error) {
      throw io::FileError(path_, error.what());
    }
  }

 private:
  std::string path_;
  bool normalize_ = false;
  Boundary boundary_ = Boundary::Clamp;
  Convolve::Method method_ = Convolve::Method::Auto;
};

}  // namespace

StepKind convolve_step() {
  return {"convolve",
          "Convolve with a 3D kernel from a file",
          {"pet.nii -o blurred.nii convolve --kernel psf.nii --normalize",
           "ct.mha -o edges.mha convolve --kernel laplacian.mha --boundary mirror"},
          create_step<Convolution>};
}

}  // namespace volfilt::cli
