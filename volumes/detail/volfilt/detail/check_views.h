#pragma once

#include <vector>

#include "volfilt/view.h"

namespace volfilt::detail {

/// Throws `InvalidArgument`, calling the view `name`, unless a back end can address it.
void check_view(const ConstView& view, const char* name);
void check_size(Index3 size, const char* name);

/// Throws `InvalidArgument` if a view that is written overlaps any other in memory.
void check_apart(const std::vector<ConstView>& read, const std::vector<ConstView>& written);

}  // namespace volfilt::detail
