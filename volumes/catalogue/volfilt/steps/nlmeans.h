#pragma once

#include "volfilt/detail/checks.h"
#include "volfilt/detail/denoise.h"
#include "volfilt/detail/entry.h"
#include "volfilt/detail/window_radius.h"

namespace volfilt::steps {

struct Nlmeans {
  static constexpr const char* kName = "nlmeans";

  std::optional<Operand> noise = {};
  bool rician = false;
  Lengths patch_radius = recipes::kOneVoxel;
  Lengths search_radius = {recipes::voxels(2), recipes::voxels(2), recipes::voxels(2)};
  std::optional<SideImage> mask = {};

  static detail::Entry entry() {
    using namespace detail;
    return {"Denoise by averaging nearby patches that look alike",
            "This is blockwise non-local means. A NaN stays, and does not spread.",
            {parameter("noise", &Nlmeans::noise, kinds::operand(),
                       "The noise's standard deviation in the image's units, or a map of it. By "
                       "default it is estimated round each voxel")
                 .positional(),
             parameter("rician", &Nlmeans::rician, kinds::flag(),
                       "Also remove the bias that noise gives a magnitude image, as in MRI"),
             parameter("patch-radius", &Nlmeans::patch_radius, kinds::radius(),
                       "How far a patch reaches from its centre"),
             parameter("search-radius", &Nlmeans::search_radius, kinds::radius(),
                       "How far to look for like patches. The time grows with its cube"),
             parameter("mask", &Nlmeans::mask, kinds::mask(),
                       "Denoise only where this is neither 0 nor NaN. The rest stays as it is")},
            {"t1.nii.gz -o clean.nii.gz nlmeans --rician",
             "t1.nii.gz -o clean.nii.gz nlmeans --noise sigma.nii.gz --mask brain.nii.gz",
             "ct.mha -o in_plane.mha nlmeans --noise 25 --patch-radius 2,2,0 --search-radius "
             "3,3,0"}};
  }

  void check() const {
    if (const double* level = noise ? std::get_if<double>(&*noise) : nullptr)
      detail::check_not_negative(*level, "`noise`");
  }

  void add_to(detail::Draft& draft) const {
    constexpr double kVastSearch = 5'000;
    std::vector<std::string> warnings;
    detail::Denoise op{detail::window_radius(patch_radius, draft.grid(), warnings),
                       detail::window_radius(search_radius, draft.grid(), warnings), rician};
    if (noise && std::holds_alternative<double>(*noise)) {
      op.noise = std::get<double>(*noise);
    } else if (noise) {
      op.noise_map = place_operand(std::get<SideImage>(*noise), draft);
    }
    if (mask) op.mask = place_mask(*mask, draft);
    draft.add(op);

    if (op.search_radius == Index3{})
      warnings.emplace_back("`search-radius` reaches no neighbour, so nothing is averaged");
    if (detail::window_voxels(op.search_radius) > kVastSearch)
      warnings.emplace_back("`search-radius` takes in thousands of voxels, which will take long");
    for (const std::string& line : warnings) draft.warn(line);
  }
};

}  // namespace volfilt::steps
