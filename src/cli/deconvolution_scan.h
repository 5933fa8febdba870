#pragma once

#include <string>

#include "volfilt/operations.h"

namespace volfilt::cli {

/// Why the values of a packed frame do not suit a deconvolution that the pipeline holds, or
/// nothing.
std::string deconvolution_warning(const Pipeline& pipeline, const ConstView& frame);

}  // namespace volfilt::cli
