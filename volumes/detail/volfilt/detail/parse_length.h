#pragma once

#include <string_view>

#include "volfilt/recipes.h"

namespace volfilt::detail {

/// A length of 0 or more: `2mm`, `1.5vox`, or `2`, which is in `unit`. Throws `InvalidArgument`.
recipes::Length parse_length(std::string_view word, recipes::Length::Unit unit);

}  // namespace volfilt::detail
