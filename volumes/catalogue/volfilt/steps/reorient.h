#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Reorient {
  static constexpr const char* kName = "reorient";

  std::string to = "RAS";

  static detail::Entry entry() {
    using namespace detail;
    return {"Exchange and flip axes to reach an orientation",
            "It interpolates nothing, so an oblique scan stays oblique. Every voxel keeps its "
            "place in the patient.",
            {parameter("to", &Reorient::to, kinds::orientation(),
                       "The side of the patient that each axis should run towards")
                 .positional()},
            {"ct.nii.gz -o ras.nii.gz reorient --to RAS",
             "t1.nii.gz -o sagittal.nii.gz reorient --to PIL"}};
  }

  void add_to(detail::Draft& draft) const {
    using namespace detail;
    const Description& image = draft.image();
    if (!image.oriented) throw UnfitData("the image's orientation is not known");
    Lattice to_input = nearest_lattice(
        axes_towards(image.to_space.orientation()).inverse().after(axes_towards(to)));
    Index3 size;
    for (int axis = 0; axis < 3; ++axis) {
      size[axis] = image.size[to_input.axis[axis]];
      if (to_input.step[axis] < 0) to_input.origin[to_input.axis[axis]] = size[axis] - 1;
    }
    draft.add(Regrid{{{{}, image.size}, Boundary::Zero, 0, to_input}, size});
  }
};

}  // namespace volfilt::steps
