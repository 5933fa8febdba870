#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/step.h"
#include "io/volume_file.h"
#include "volfilt/device.h"

namespace volfilt::cli {

/// `volfilt INPUT... -o OUTPUT [OPTION...] STEP [STEP...]`
struct FilterCommand {
  std::vector<std::string> inputs;
  std::string output;   ///< A pattern, as `expand_pattern` takes it.
  std::string preview;  ///< Likewise, or empty.
  std::vector<Step> steps;
  std::string series;  ///< Of a DICOM folder, or empty.

  std::optional<Device> device;
  std::optional<VoxelType> type;
  bool keep_type = false;
  int threads = 0;
  std::int64_t gpu_memory = 0;
  std::optional<io::Compression> compression;
  bool skip_existing = false;
  bool verbose = false;
  bool quiet = false;

  bool is_batch() const { return inputs.size() > 1; }
};

/// Throws `InvalidArgument` for wrong usage. It opens no file.
FilterCommand parse_filter_command(const Arguments& arguments);

/// Options that set `command`.
Options global_options(FilterCommand& command);

/// The help, if the arguments hold `--help`: that of the last step before it, or else the
/// program's.
std::optional<std::string> requested_help(const Arguments& arguments);

}  // namespace volfilt::cli
