#pragma once

#include "volfilt/detail/entry.h"

namespace volfilt::steps {

struct Crop {
  static constexpr const char* kName = "crop";

  std::optional<SideImage> mask = {};  ///< It must be in host memory, and say that it can be read.
  std::optional<Lengths> margin = {};
  std::optional<Index3> start = {};
  std::optional<Index3> size = {};

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Cut out a box, or the box round a mask",
        "Every voxel keeps its place in the patient.",
        {parameter("mask", &Crop::mask, kinds::mask_to_read(),
                   "Keep the least box that holds this mask")
             .positional(),
         parameter("margin", &Crop::margin, kinds::extent(),
                   "Widen that box on each side, as far as the image goes"),
         parameter("start", &Crop::start, kinds::indices(0),
                   "The first voxel to keep, counted from 0"),
         parameter("size", &Crop::size, kinds::indices(1), "How many voxels to keep from `start`")},
        {"ct.nii.gz -o body_only.nii.gz crop --mask body.nii.gz --margin 10mm",
         "ct.mha -o part.mha crop --start 4,2,1 --size 12,8,6"}};
  }

  void check() const {
    if (mask ? start || size : !start || !size || margin) {
      throw detail::WrongOptions("give `mask`, perhaps with `margin`, or else `start` and `size`");
    }
  }

  void add_to(detail::Draft& draft) const {
    const Box volume{{}, draft.image().size};
    const Box box = mask ? round_the_mask(draft).clipped_to(volume) : Box{*start, *size};
    if (box.empty()) throw InvalidArgument("`size` must be at least 1 along each axis");
    if (!volume.contains(box)) {
      throw UnfitData(
          "the box reaches outside the volume: `start` plus `size` must be within its size");
    }
    draft.add(detail::Regrid{{volume, Boundary::Zero, 0, {box.begin}}, box.size});
  }

  Box round_the_mask(detail::Draft& draft) const {
    if (!mask->can_be_read && !mask->bounds_within)
      throw InvalidArgument("the mask decides the size, so it must be readable");
    const Box bounds = bounds_of(*mask, draft);
    return bounds.grown(detail::voxels_to_cover(margin.value_or(Lengths{}), draft.grid()));
  }
};

}  // namespace volfilt::steps
