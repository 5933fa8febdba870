#pragma once

#include <string>
#include <vector>

#include "volfilt/detail/draft.h"
#include "volfilt/detail/kinds.h"

namespace volfilt::cli {

/// A volume that a step reads beside its input. Adds what is odd about it to `warnings`. Throws if
/// it is of no use for any image.
detail::Value read_side_file(const std::string& path, detail::Form::Is form,
                             std::vector<std::string>& warnings);

/// The same for labels, which keep their type.
SideImage read_labels(const std::string& path, std::vector<std::string>& warnings);

/// The same for a file of transforms, or a displacement field.
Transforms read_transforms(const std::string& path, bool inverted,
                           std::vector<std::string>& warnings);

/// The error, with the command that puts its file on the grid of `input` if that helps. `draft` has
/// the steps before the one that failed.
UnfitData with_remedy(const detail::UnfitSide& error, const std::string& input,
                      const std::string& series, const detail::Draft& draft);

}  // namespace volfilt::cli
