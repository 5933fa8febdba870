#pragma once

#include "cli/command_line.h"

namespace volfilt::cli {

void filter(FilterCommand command);

/// Prints a file's header and the range of its values. It reads every voxel, so damage shows.
void print_info(const Arguments& arguments);

void print_devices();

}  // namespace volfilt::cli
