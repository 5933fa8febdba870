#pragma once

#include <string>

#include "volfilt/detail/catalogue.h"
#include "volfilt/program.h"

namespace volfilt::test {

/// The catalogue, and the step that the docs show how to write.
const std::vector<detail::Listing>& listings();

/// The steps of an example, for an input whose axes run towards LPS. Side volumes are made up.
Program program_of(const std::string& example, Index3 size, VoxelType type);

}  // namespace volfilt::test
