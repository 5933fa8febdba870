#include "cli/command_line.h"

#include <filesystem>
#include <utility>

#include "cli/pattern.h"
#include "cli/values.h"
#include "io/strings.h"
#include "io/volume_file.h"
#include "volfilt/detail/parse_name.h"

namespace volfilt::cli {
namespace {

constexpr std::array<std::string_view, 4> kCompressions = {"none", "fast", "default", "small"};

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
    if (!command.keep_type) command.type = parse_voxel_type(value);
  };
  return {
      {"--output", "FILE",
       "The result: .nii, .nii.gz, .mha or .mhd. {dir} and {name}\n"
       "stand for each input's folder and name",
       output, "-o"},
      {"--device", "DEVICE",
       "auto, cpu, cuda or cuda:N (default: $VOLFILT_DEVICE, or\n"
       "auto). cuda fails rather than fall back to the CPU",
       [&](const std::string& value) { command.device = parse_device(value); }},
      {"--type", "TYPE",
       "uint8, int16, float64 and so on, or input (default:\n"
       "float32, or float64 for float64 input; median, morphology\n"
       "and a nearest warp keep the input's)",
       type},
      {"--compression", "LEVEL",
       "none, fast, default or small: trades time for size.\n"
       "MetaImage is compressed only if this is given",
       compression},
      {"--preview", "FILE", "A PNG of three slices, before and after", preview},
      flag("--skip-existing", "Leave out inputs whose output exists, to resume a batch",
           command.skip_existing),
      {"--threads", "N", "Use at most N CPU threads",
       [&](const std::string& value) { command.threads = parse_count(value); }},
      {"--gpu-memory", "SIZE", "Use at most this much GPU memory, such as 512M or 2G",
       [&](const std::string& value) { command.gpu_memory = parse_size(value); }},
      flag("--verbose", "Print the device, the kernels and the times", command.verbose),
      flag("--quiet", "Print errors only, and no progress bar", command.quiet),
  };
}

const StepKind* find_step(const std::string& word) {
  for (const StepKind& kind : step_kinds()) {
    if (kind.name == word) return &kind;
  }
  return nullptr;
}

std::string step_names() {
  std::vector<std::string_view> names;
  for (const StepKind& kind : step_kinds()) names.emplace_back(kind.name);
  return io::alternatives(names);
}

bool is_option(const std::string& word) {
  return word.size() > 1 && word[0] == '-';
}

/// Takes the arguments up to the next step's name. Each option is joined to its value, so that a
/// value can be negative or spell a step.
Arguments take_group(const Arguments& arguments, std::size_t& next, const Options& own,
                     const Options& global) {
  Arguments group;
  while (next < arguments.size() && find_step(arguments[next]) == nullptr) {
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

/// Parses the step whose name is `arguments[next]`. Global options among its own go to `leftovers`.
NamedStep take_step(const Arguments& arguments, std::size_t& next, const Options& global,
                    Arguments& leftovers) {
  const StepKind& kind = *find_step(arguments[next++]);
  std::unique_ptr<Step> step = kind.create();
  std::vector<std::string> files;
  try {
    Options own = step->options();
    for (Option& option : own) {
      if (option.placeholder != "FILE") continue;
      option.set = [&files, set = option.set](const std::string& value) {
        files.push_back(value);
        set(value);
      };
    }
    for (const std::string& word : parse_options(own, take_group(arguments, next, own, global))) {
      if (!find_option(global, word.substr(0, word.find('='))))
        refuse(word, "volfilt " + kind.name);
      leftovers.push_back(word);
    }
    step->check();
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(kind.name + ": " + error.what());
  }
  return {kind.name, std::move(step), std::move(files)};
}

std::string examples(const std::vector<std::string>& commands) {
  std::string text = "\nExamples:\n";
  for (const std::string& command : commands) text += "  volfilt " + command + "\n";
  return text;
}

std::string step_help(const StepKind& kind) {
  return kind.summary + ".\n\nUsage: volfilt INPUT -o OUTPUT " + kind.name +
         " OPTION...\n\nOptions:\n" + help_rows(kind.create()->options()) + examples(kind.examples);
}

std::string program_help() {
  std::string text =
      "Filter 3D medical volumes on the GPU or the CPU.\n\n"
      "Usage: volfilt INPUT... -o OUTPUT [OPTION...] STEP [STEP...]\n"
      "       volfilt info FILE     Describe a volume; --json is for scripts\n"
      "       volfilt devices       List the CPU and the GPUs\n"
      "       volfilt STEP --help   Show a step's options\n"
      "       volfilt --version\n\n"
      "INPUT is NIfTI, Analyze, MetaImage, NRRD or a DICOM folder.\n"
      "A 4D series is filtered frame by frame.\n\n"
      "Steps, which run from left to right:\n";
  for (const StepKind& kind : step_kinds()) text += help_row(kind.name, kind.summary);
  FilterCommand unused;
  return text + "\nOptions:\n" + help_rows(global_options(unused)) +
         examples({"t1.nii.gz -o smooth.nii.gz gaussian --fwhm 6",
                   "sub-*/bold.nii.gz -o '{dir}/{name}_s6.nii.gz' gaussian --fwhm 6",
                   "ct.mha -o edges.mha median --radius 1 gradient-magnitude --sigma 1.5",
                   "pet.nii -o out.nii --device cuda convolve --kernel psf.nii --normalize"});
}

}  // namespace

FilterCommand parse_filter_command(const Arguments& arguments) {
  FilterCommand command;
  const Options global = global_options(command);
  std::size_t next = 0;
  Arguments leftovers = take_group(arguments, next, {}, global);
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
  check_pattern(command, "-o", command.output);
  check_pattern(command, "--preview", command.preview);
  if (command.verbose && command.quiet)
    throw InvalidArgument("give --verbose or --quiet, not both");
  return command;
}

std::optional<std::string> requested_help(const Arguments& arguments) {
  const StepKind* step = nullptr;
  for (const std::string& word : arguments) {
    if (word == "--help" || word == "-h")
      return step != nullptr ? step_help(*step) : program_help();
    if (const StepKind* named = find_step(word)) step = named;
  }
  return std::nullopt;
}

}  // namespace volfilt::cli
