#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Deconvolve {
  static constexpr const char* kName = "deconvolve";

  KernelImage kernel = {};
  std::int64_t iterations = 10;
  bool normalize = false;
  Boundary boundary = Boundary::Clamp;
  bool resample_kernel = false;

  static detail::Entry entry() {
    using namespace detail;
    return {"Undo a known blur by Richardson and Lucy's method",
            "No voxel may be negative, and a blurred value below 1e-5 counts as 0.",
            {parameter("kernel", &Deconvolve::kernel, kinds::kernel(),
                       "The blur, as a volume of weights")
                 .required(),
             parameter("iterations", &Deconvolve::iterations, kinds::count(),
                       "More sharpen further, and raise the noise too")
                 .positional(),
             parameter("normalize", &Deconvolve::normalize, kinds::flag(),
                       "Divide the kernel by its sum"),
             boundary_parameter(&Deconvolve::boundary),
             parameter("resample-kernel", &Deconvolve::resample_kernel, kinds::flag(),
                       "Resample the kernel to the image's spacing, keeping its sum")
                 .only_with_files()},
            {"pet.nii -o sharp.nii deconvolve --kernel psf.nii --resample-kernel",
             "stack.mha -o sharp.mha deconvolve --kernel psf.mha --iterations 30"}};
  }

  /// A file that suits no image is refused once, and not for each input.
  void check() const {
    if (kernel.place.to_space) make({{1, 1, 1}});
  }

  void add_to(detail::Draft& draft) const { draft.add(make(draft.grid())); }

  recipes::Step make(const recipes::Grid& grid) const {
    return detail::with_kernel(kernel, grid, resample_kernel, [&](const Kernel& weights) {
      return recipes::Deconvolution{weights, iterations, normalize, boundary}.make_for_a_blur(grid);
    });
  }
};

}  // namespace volfilt::steps
