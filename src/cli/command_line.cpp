#include "cli/command_line.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <utility>

#include "cli/pattern.h"
#include "io/formats.h"
#include "io/strings.h"
#include "io/volume_file.h"
#include "volfilt/detail/parse_name.h"

namespace volfilt::cli {
namespace {

constexpr std::array<std::string_view, 4> kCompressions = {"none", "fast", "default", "small"};

int parse_count(const std::string& value) {
  const int count = io::to_number<int>(value).value_or(0);
  if (count < 1) throw InvalidArgument("'" + value + "' is not a count of 1 or more");
  return count;
}

/// Bytes, from a number and a binary unit: `512M`, `1.5GiB`.
std::int64_t parse_size(const std::string& value) {
  constexpr std::string_view kUnits = "KMGTkmgt";
  const std::size_t unit = std::min(value.find_first_of(kUnits), value.size());
  const std::string rest = value.substr(std::min(unit + 1, value.size()));
  const double number = io::to_number<double>(value.substr(0, unit)).value_or(0);
  if (unit < value.size() && (rest.empty() || rest == "B" || rest == "b" || rest == "iB")) {
    const double bytes =
        std::ldexp(number, 10 * static_cast<int>(kUnits.find(value[unit]) % 4 + 1));
    if (bytes >= 1 && bytes < 0x1p62) return static_cast<std::int64_t>(bytes);
  }
  throw InvalidArgument("'" + value + "' is not a size with a unit, such as 512M or 2G");
}

std::string step_names() {
  std::vector<std::string_view> names;
  for (const detail::Listing& step : detail::catalogue()) names.emplace_back(step.name);
  return io::alternatives(names);
}

/// Tells which words are steps.
using StepTest = bool (*)(const std::string& word);

bool is_step(const std::string& word) {
  return detail::find_listing(word) != nullptr;
}

/// Any other word could name an input in the first release.
bool was_a_step_at_first(const std::string& word) {
  constexpr std::array<std::string_view, 17> kNames = {
      "gaussian",  "mean",      "median",     "bilateral",  "diffusion", "gradient-magnitude",
      "laplacian", "unsharp",   "vesselness", "dilate",     "erode",     "open",
      "close",     "separable", "convolve",   "deconvolve", "warp"};
  return std::find(kNames.begin(), kNames.end(), word) != kNames.end();
}

/// A pipeline's folder of results often has a step's name, and is no input.
bool may_be_input(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code unreadable;
  if (!fs::is_directory(path, unreadable)) return fs::exists(path, unreadable);
  const fs::directory_iterator entries(path, unreadable);
  return std::any_of(begin(entries), end(entries), [&](const fs::directory_entry& entry) {
    return entry.is_regular_file(unreadable) && io::may_be_dicom(entry.path());
  });
}

bool is_step_and_no_input(const std::string& word) {
  return was_a_step_at_first(word) || (is_step(word) && !may_be_input(word));
}

bool is_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-';
}

/// Takes the arguments up to the next step's name. Each option is joined to its value, so that a
/// value can be negative or spell a step.
Arguments take_group(const Arguments& arguments, std::size_t& next, const Options& own,
                     const Options& global, StepTest ends = is_step) {
  Arguments group;
  while (next < arguments.size() && !ends(arguments[next])) {
    const std::string& word = arguments[next++];
    const std::size_t equals = word.find('=');
    const Option* option = find_option(own, word.substr(0, equals));
    if (option == nullptr) option = find_option(global, word.substr(0, equals));
    const bool joined = equals != std::string::npos;
    if (option == nullptr || !option->takes_value()) {
      if (option != nullptr && joined) throw InvalidArgument(option->name + " takes no value");
      group.push_back(word);
      continue;
    }
    std::string value = joined ? word.substr(equals + 1) : "";
    if (!joined && next < arguments.size() && !io::starts_with(arguments[next], "--")) {
      value = arguments[next++];
    }
    if (value.empty()) throw InvalidArgument(option->name + " needs its " + option->placeholder);
    group.push_back(option->name + "=" + value);
  }
  return group;
}

[[noreturn]] void refuse(const std::string& word, const std::string& help_command) {
  if (is_option(word)) {
    throw InvalidArgument("unknown option " + word.substr(0, word.find('=')) + "; see '" +
                          help_command + " --help'");
  }
  if (io::to_number<double>(word)) {
    throw InvalidArgument("unexpected '" + word + "'; join an option's values with commas: 2,2,0");
  }
  if (word.find_first_of("./") != std::string::npos) {
    throw InvalidArgument("unexpected '" + word +
                          "'; give the inputs before the steps, and the output with -o");
  }
  throw InvalidArgument("unknown step '" + word + "'; use " + step_names());
}

/// Tells a further input from a misspelt step or a stray value.
bool is_path(const std::string& word) {
  std::error_code unreadable;
  return std::filesystem::is_directory(word, unreadable) ||
         (word.find_first_of("./") != std::string::npos && !io::to_number<double>(word));
}

void check_pattern(const FilterCommand& command, const std::string& option,
                   const std::string& pattern) {
  if (pattern.empty() || has_placeholder(pattern) || !command.is_batch()) return;
  throw InvalidArgument(std::to_string(command.inputs.size()) + " inputs need {dir} or {name} in " +
                        option + ", so that each has its own file");
}

void check_parts(const FilterCommand& command) {
  for (const Step& step : command.steps) {
    if (&step != &command.steps.back() && !step.parts().empty())
      throw InvalidArgument(step.name() +
                            " gives several results here, so it must be the last step");
  }
  const bool has_parts = !command.steps.back().parts().empty();
  if (has_parts == (for_part(command.output, "") != command.output)) return;
  throw InvalidArgument(has_parts
                            ? "several results need {part} in -o, so that each has its own file"
                            : "-o has {part}, but the last step gives only one result");
}

/// Parses the step whose name is `arguments[next]`. Global options among its own go to `leftovers`.
Step take_step(const Arguments& arguments, std::size_t& next, const Options& global,
               Arguments& leftovers) {
  Step step(*detail::find_listing(arguments[next++]));
  try {
    const Options own = step.options();
    for (const std::string& word : parse_options(own, take_group(arguments, next, own, global))) {
      if (!find_option(global, word.substr(0, word.find('='))))
        refuse(word, "volfilt " + step.name());
      leftovers.push_back(word);
    }
    step.check();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(step.name() + ": " + error.what());
  }
  return step;
}

FilterCommand parse(const Arguments& arguments, StepTest is_first_step) {
  FilterCommand command;
  const Options global = global_options(command);
  std::size_t next = 0;
  Arguments leftovers = take_group(arguments, next, {}, global, is_first_step);
  while (next < arguments.size()) {
    command.steps.push_back(take_step(arguments, next, global, leftovers));
  }
  for (const std::string& word : parse_options(global, leftovers)) {
    if (is_option(word) || (!command.inputs.empty() && !is_path(word))) refuse(word, "volfilt");
    if (word.empty()) throw InvalidArgument("an input's name is empty");
    command.inputs.push_back(word);
  }

  if (command.inputs.empty()) throw InvalidArgument("no input file; see 'volfilt --help'");
  if (command.output.empty()) throw InvalidArgument("no output file; add -o FILE");
  if (command.steps.empty()) throw InvalidArgument("no step; add " + step_names());
  check_parts(command);
  check_pattern(command, "-o", for_part(command.output, "part"));
  check_pattern(command, "--preview", command.preview);
  for (const Step& step : command.steps) {
    for (const Step::File& file : step.outputs())
      check_pattern(command, "--" + file.parameter->name(), file.path);
  }
  if (command.verbose && command.quiet)
    throw InvalidArgument("give --verbose or --quiet, not both");
  return command;
}

}  // namespace

Options global_options(FilterCommand& command) {
  const auto output = [&](const std::string& value) {
    io::check_output_name(value);
    command.output = value;
  };
  const auto preview = [&](const std::string& value) {
    if (!io::has_extension(value, ".png")) throw InvalidArgument("the name must end in .png");
    command.preview = value;
  };
  const auto compression = [&](const std::string& value) {
    command.compression = detail::parse_name<io::Compression>(value, kCompressions, "compression");
  };
  const auto type = [&](const std::string& value) {
    command.keep_type = value == "input";
    if (command.keep_type) return;
    if (value == to_string(VoxelType::Float16) || value == to_string(VoxelType::BFloat16))
      throw InvalidArgument("no format of ours holds " + value + "; use float32");
    std::array<std::string_view, static_cast<std::size_t>(VoxelType::Float16)> in_files;
    for (std::size_t i = 0; i < in_files.size(); ++i)
      in_files[i] = to_string(static_cast<VoxelType>(i));
    command.type = detail::parse_name<VoxelType>(value, in_files, "voxel type");
  };
  return {
      {"--output", "FILE",
       "The result: .nii, .nii.gz, .mha, .mhd, .nrrd or .nhdr. Here and in a step's files, {dir} "
       "and {name} stand for each input's folder and name, and {stem} for that name less its last "
       "_suffix. {part} names each of several results",
       output, "-o"},
      {"--series", "WHICH", "The series to read from a DICOM folder, by number or description",
       [&](const std::string& value) { command.series = value; }},
      {"--device", "DEVICE",
       "auto, cpu, cuda or cuda:N (default: $VOLFILT_DEVICE, or auto). cuda fails rather than fall "
       "back to the CPU",
       [&](const std::string& value) { command.device = parse_device(value); }},
      {"--type", "TYPE",
       "uint8, int16, float64 and so on, or input (default: float32, or float64 for float64 input; "
       "steps that make no new value keep the input's, and a mask is uint8)",
       type},
      {"--compression", "LEVEL",
       "none, fast, default or small: trades time for size. MetaImage and .nhdr are compressed "
       "only if this is given",
       compression},
      {"--preview", "FILE", "A PNG of three slices, before and after", preview},
      flag("--skip-existing", "Leave out inputs whose output exists, to resume a batch",
           command.skip_existing),
      {"--threads", "N", "Use at most N CPU threads",
       [&](const std::string& value) { command.threads = parse_count(value); }},
      {"--gpu-memory", "SIZE", "Use at most this much GPU memory, such as 512M or 2G",
       [&](const std::string& value) { command.gpu_memory = parse_size(value); }},
      flag("--verbose", "Print the device, the plan, what was measured and the times",
           command.verbose),
      flag("--quiet", "Print errors only, and no progress bar", command.quiet),
  };
}

FilterCommand parse_filter_command(const Arguments& arguments) {
  // Before the steps, a DICOM folder with the name of one is an input if the command then makes
  // sense.
  try {
    return parse(arguments, is_step_and_no_input);
  } catch (const InvalidArgument&) {
    return parse(arguments, is_step);
  }
}

}  // namespace volfilt::cli
