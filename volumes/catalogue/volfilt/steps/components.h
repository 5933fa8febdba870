#pragma once

#include "volfilt/detail/entry.h"
#include "volfilt/detail/grids.h"
#include "volfilt/detail/labelling.h"

namespace volfilt::detail {

template <class Step>
Parameter connectivity_parameter(std::int64_t Step::*member, const std::string& subject) {
  return parameter(
      "connectivity", member, kinds::count(),
      subject + " join by their faces with 6, also by edges with 18, and also by corners with 26");
}

}  // namespace volfilt::detail

namespace volfilt::steps {

struct Components {
  static constexpr const char* kName = "components";

  std::int64_t connectivity = 6;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Number the connected pieces of a mask",
        "All voxels that are neither 0 nor NaN belong to the mask. Its pieces are numbered from "
        "1, in the order of their first voxels in memory, as uint32.",
        {connectivity_parameter(&Components::connectivity, "Voxels")},
        {"lesions.nii.gz -o each.nii.gz components",
         "ct.nii.gz -o bones.nii.gz threshold --min 90 components --connectivity 26"}};
  }

  void check() const { detail::connectivity_of(connectivity); }

  void add_to(detail::Draft& draft) const {
    add_components({detail::Components::Of::Mask, detail::connectivity_of(connectivity),
                    take_mask(draft), "number the components"},
                   draft);
  }
};

struct KeepLargest {
  static constexpr const char* kName = "keep-largest";

  std::int64_t count = 1;
  std::int64_t connectivity = 6;

  static detail::Entry entry() {
    using namespace detail;
    return {
        "Keep the largest piece of each label",
        "Of two pieces of one size, the first in memory counts as larger.",
        {parameter("count", &KeepLargest::count, kinds::count(),
                   "How many pieces of each label to keep")
             .positional(),
         connectivity_parameter(&KeepLargest::connectivity, "Voxels")},
        {"organs.nii.gz -o clean.nii.gz keep-largest",
         "ct.nii.gz -o lungs.nii.gz threshold --max 20 keep-largest --count 2 --connectivity 18"}};
  }

  void check() const {
    detail::connectivity_of(connectivity);
    if (count < 1) throw InvalidArgument("`count` must be 1 or more");
  }

  void add_to(detail::Draft& draft) const {
    add_components({detail::Components::Of::Labels, detail::connectivity_of(connectivity),
                    take_labels(draft), "keep the largest components",
                    [kept = count](detail::ComponentTable& table) { keep_largest(table, kept); }},
                   draft);
  }
};

struct RemoveSmall {
  static constexpr const char* kName = "remove-small";

  recipes::Length volume = {};  ///< Its millimetres are cubic.
  std::int64_t connectivity = 6;

  static detail::Entry entry() {
    using namespace detail;
    return {"Remove the small pieces of each label",
            "",
            {parameter("volume", &RemoveSmall::volume, kinds::volume(),
                       "A piece of less than this goes")
                 .required(),
             connectivity_parameter(&RemoveSmall::connectivity, "Voxels")},
            {"organs.nii.gz -o clean.nii.gz remove-small --volume 50",
             "ct.nii.gz -o clean.nii.gz threshold --min 80 remove-small --volume 3vox"}};
  }

  void check() const { detail::connectivity_of(connectivity); }

  void add_to(detail::Draft& draft) const {
    const double voxel = std::abs(draft.image().to_space.determinant()) * detail::kHeaderSlack;
    add_components({detail::Components::Of::Labels, detail::connectivity_of(connectivity),
                    take_labels(draft), "remove small components",
                    [least = volume.in_voxels(voxel)](detail::ComponentTable& table) {
                      remove_smaller(table, least);
                    }},
                   draft);
  }
};

struct FillHoles {
  static constexpr const char* kName = "fill-holes";

  std::int64_t connectivity = 6;
  std::optional<int> per_slice = {};  ///< 0 for x.

  static detail::Entry entry() {
    using namespace detail;
    return {"Fill the holes in each label",
            "A hole is background that one label cuts off from the volume's faces. Other labels "
            "within it stay.",
            {connectivity_parameter(&FillHoles::connectivity, "The voxels of a hole"),
             parameter("per-slice", &FillHoles::per_slice, kinds::axis(),
                       "Fill each slice across this axis by itself")},
            {"organs.nii.gz -o solid.nii.gz fill-holes",
             "ct.nii.gz -o body.nii.gz threshold --min 30 fill-holes --per-slice z"}};
  }

  void check() const { detail::connectivity_of(connectivity); }

  void add_to(detail::Draft& draft) const {
    detail::Connectivity touching = detail::connectivity_of(connectivity);
    if (per_slice) touching.along.at(*per_slice) = false;
    add_components({detail::Components::Of::Everything, touching, take_labels(draft), "fill holes",
                    detail::fill_holes},
                   draft);
  }
};

}  // namespace volfilt::steps
