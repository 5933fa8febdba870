#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Convolve {
  using Method = volfilt::Convolve::Method;
  static constexpr const char* kName = "convolve";

  KernelImage kernel = {};
  bool normalize = false;
  Method method = Method::Auto;
  Boundary boundary = Boundary::Clamp;
  bool resample_kernel = false;

  static detail::Entry entry() {
    using namespace detail;
    return {"Convolve with a 3D kernel of any size",
            "",
            {parameter("kernel", &Convolve::kernel, kinds::kernel(),
                       "A volume of weights, applied voxel for voxel")
                 .required(),
             parameter("normalize", &Convolve::normalize, kinds::flag(),
                       "Divide the kernel by its sum"),
             parameter("method", &Convolve::method,
                       kinds::choice<Method>("ConvolveMethod", "method", {"auto", "direct", "fft"}),
                       "The first runs a kernel of rank one as separable, and otherwise takes the "
                       "quicker of the others"),
             boundary_parameter(&Convolve::boundary),
             parameter("resample-kernel", &Convolve::resample_kernel, kinds::flag(),
                       "Resample the kernel to the image's spacing, keeping its sum")
                 .only_with_files()},
            {"pet.nii -o blurred.nii convolve --kernel psf.nii --resample-kernel --normalize",
             "ct.mha -o edges.mha convolve --kernel laplacian.mha --boundary mirror"}};
  }

  /// A file that suits no image is refused once, and not for each input.
  void check() const {
    if (kernel.place.to_space) make({{1, 1, 1}});
  }

  void add_to(detail::Draft& draft) const { draft.add(make(draft.grid())); }

  recipes::Step make(const recipes::Grid& grid) const {
    return detail::with_kernel(kernel, grid, resample_kernel, [&](const Kernel& weights) {
      return recipes::Convolution{weights, normalize, boundary, method}.make();
    });
  }
};

}  // namespace volfilt::steps
