#pragma once

#include <vector>

#include "cli/plan.h"

namespace volfilt::cli {

/// Throws `InvalidArgument` if a file would be written twice, or would replace another input or a
/// step's file, or if a preview is a link to a volume.
void check_clashes(const std::vector<Paths>& batch, const std::vector<Step>& steps);

}  // namespace volfilt::cli
