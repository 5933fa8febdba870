#pragma once

#include <any>

#include "io/volume_info.h"
#include "volfilt/detail/draft.h"

// From a file's header to steps, and from them to the result's header.
namespace volfilt::io {

inline Description description_of(const VolumeInfo& info) {
  using Meaning = Description::Meaning;
  return {info.size, info.type, info.affine, info.oriented,
          info.holds_labels ? Meaning::Labels : Meaning::Intensities};
}

/// All but the type. A grid that a step adopts must have a `VolumeInfo` as its header.
inline VolumeInfo made_by(const detail::Draft& draft, const VolumeInfo& input) {
  const auto& adopted = draft.adopted();
  VolumeInfo info =
      adopted ? regridded(on_grid_of(input, std::any_cast<const VolumeInfo&>(adopted->grid.header)),
                          draft.image().size, adopted->to_grid)
              : regridded(input, draft.image().size, draft.to_original());
  info.holds_labels = draft.image().meaning == Description::Meaning::Labels;
  info.has_new_labels |= draft.has(detail::Values::MakesLabels) || draft.has(detail::Values::Mixes);
  info.has_moved |= draft.has_moved();
  info.has_new_scale |= draft.has(detail::Values::MakesMask) || draft.has(detail::Values::Maps);
  return info;
}

}  // namespace volfilt::io
