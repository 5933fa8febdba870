#pragma once

#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "cli/command_line.h"

namespace volfilt::cli {

/// One input, and the files that are made from it.
struct Paths {
  std::string input;
  std::string output;
  std::string preview;                         ///< Empty for none.
  std::vector<std::string> side_outputs = {};  ///< Those of all the steps, in order.
  std::set<std::string> from_patterns = {};    ///< Those whose folders are made.
};

/// Makes the folder of one of the files, if a pattern named it.
void make_folder_for(const Paths& paths, const std::string& file);

struct Plan {
  std::vector<Paths> files;  ///< In the order of the command line.
  std::size_t skipped = 0;   ///< Inputs that `--skip-existing` leaves out.
};

/// Fills in the patterns. Throws, before any work, if files clash or one can have no folder.
Plan make_plan(const FilterCommand& command);

}  // namespace volfilt::cli
