#pragma once

#include "volfilt/detail/distances.h"
#include "volfilt/detail/entry.h"
#include "volfilt/detail/labelling.h"

namespace volfilt::steps {

struct Margin {
  static constexpr const char* kName = "margin";

  Lengths by = {};

  static detail::Entry entry() {
    using namespace detail;
    return {"Grow or shrink every label by a distance",
            "A voxel of the background within that distance takes the nearest label. A negative "
            "margin shrinks each label from the background and from other labels, but not from the "
            "volume's faces.",
            {parameter("by", &Margin::by, kinds::margin(), "The distance between voxel centres")
                 .required()},
            {"organs.nii.gz -o grown.nii.gz margin --by 5mm",
             "ct.nii.gz -o core.nii.gz threshold --min 4 margin --by -3mm,-3mm,0"}};
  }

  void check() const {
    if (has_sign(1) && has_sign(-1)) throw InvalidArgument("`by` cannot both grow and shrink");
  }

  void add_to(detail::Draft& draft) const {
    const recipes::Grid grid = draft.grid();
    detail::Margin operation{{}, has_sign(-1), take_labels(draft)};
    for (int axis = 0; axis < 3; ++axis)
      operation.semi_axes[axis] =
          grid.size[axis] > 1 ? std::abs(by[axis].in_voxels(grid.spacing[axis])) : 0;
    const auto is_in_mm = [](const recipes::Length& each) {
      return each.unit == recipes::Length::Unit::Millimetres;
    };
    if (std::any_of(by.begin(), by.end(), is_in_mm)) warn_if_sheared(draft);
    operation.validate();
    if (operation.reach().halo == Index3{} && (has_sign(1) || has_sign(-1)))
      draft.warn("it reaches no neighbour, so it changes nothing");
    draft.add(operation);
  }

  bool has_sign(int sign) const {
    return std::any_of(by.begin(), by.end(),
                       [&](const recipes::Length& each) { return sign * each.value > 0; });
  }
};

}  // namespace volfilt::steps
