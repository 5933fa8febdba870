#pragma once

#include <string>
#include <vector>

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

}  // namespace volfilt::cli
