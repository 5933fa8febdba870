#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "cli/step.h"
#include "volfilt/device.h"

namespace volfilt::cli {

struct NamedStep {
  std::string name;
  std::unique_ptr<Step> step;
};

/// `volfilt INPUT -o OUTPUT [OPTION...] STEP [STEP...]`
struct FilterCommand {
  std::string input;
  std::string output;
  std::vector<NamedStep> steps;

  std::optional<Device> device;
  std::optional<VoxelType> type;
  bool keep_type = false;
  int threads = 0;
  std::int64_t gpu_memory = 0;
  bool verbose = false;
  bool quiet = false;
};

/// Throws `InvalidArgument` for wrong usage. It opens no file.
FilterCommand parse_filter_command(const Arguments& arguments);

/// The help, if the arguments hold `--help`: that of the last step before it, or else the
/// program's.
std::optional<std::string> requested_help(const Arguments& arguments);

}  // namespace volfilt::cli
