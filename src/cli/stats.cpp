#include "volfilt/stats.h"

#include <algorithm>
#include <filesystem>

#include "cli/commands.h"
#include "cli/console.h"
#include "cli/side_files.h"
#include "cli/stats_formats.h"
#include "cpu/filters.h"
#include "cpu/threads.h"
#include "volfilt/detail/placing.h"
#include "volfilt/detail/strings.h"
#include "volfilt/memory.h"

namespace volfilt::cli {
namespace {

struct StatsCommand {
  std::string image;
  std::string labels;
  bool as_json = false;
  bool as_csv = false;
  FilterCommand shared;  ///< Holds the options that filtering has too.

  Options options() {
    const Options global = global_options(shared);
    const auto set_labels = [this](const std::string& value) {
      if (value.empty()) throw InvalidArgument("the name is empty");
      labels = value;
    };
    return {{"--labels", "FILE",
             "Measure under each of its labels but 0 (default: the whole image)", set_labels},
            flag("--json", "Print a list of objects", as_json),
            flag("--csv", "Print comma-separated values, under a header", as_csv),
            *find_option(global, "--device"),
            *find_option(global, "--threads")};
  }
};

StatsCommand parse(const Arguments& arguments) {
  StatsCommand command;
  const Arguments files = parse_options(command.options(), arguments);
  for (const std::string& word : files) {
    if (word[0] == '-')
      throw InvalidArgument("unknown option " + word + "; see 'volfilt stats --help'");
  }
  if (files.size() != 1 || files[0].empty()) {
    throw InvalidArgument("stats takes one image: volfilt stats IMAGE [--labels FILE]");
  }
  if (command.as_json && command.as_csv) throw InvalidArgument("give --json or --csv, not both");
  command.image = files[0];
  return command;
}

SideVolume labels_on_grid(const std::string& path, const io::VolumeInfo& image) {
  std::vector<std::string> warnings;
  SideImage labels = read_labels(path, warnings);
  labels.can_be_read = false;  // Unlike a mask, they may be empty.
  detail::Draft draft({image.size, image.type, image.affine, image.oriented});
  const detail::Placed placed = detail::place_mask(labels, draft);
  for (const std::string& warning : warnings) print_warning(warning);
  for (const std::string& warning : draft.warnings()) print_warning(warning);

  const ConstView& stored = placed.side.view;
  const Box box{{}, image.size};
  if (placed.to_side.only_shifts() && placed.to_side(box) == stored.box) return placed.side;
  const std::shared_ptr<void> memory = allocate_host(box.voxels() * size_of(stored.type));
  const View moved = View::packed(memory.get(), stored.type, box);
  cpu::filter(detail::Rearrange{stored.box, Boundary::Zero, 0, placed.to_side}, stored, moved);
  return {moved, memory};
}

StatsTable measure(const StatsCommand& command) {
  RunOptions options{command.shared.device ? *command.shared.device : default_device(),
                     command.shared.threads,
                     0,
                     {}};
  io::VolumeReader reader(command.image);
  reader.scale_for(VoxelType::Float64);
  const io::VolumeInfo& info = reader.info();
  std::optional<SideVolume> labels;
  if (!command.labels.empty()) labels = labels_on_grid(command.labels, info);

  StatsTable table{{}, info.oriented};
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    const ConstView image = reader.read();
    try {
      StatsReport report =
          stats(image, labels ? std::optional(labels->view) : std::nullopt, info.affine, options);
      if (!report.fallback.empty()) {
        print_warning("used the CPU, because " + report.fallback);
        options.device = Device::cpu();
      }
      table.frames.push_back(std::move(report.regions));
    } catch (const UnfitData& error) {
      throw io::FileError(command.labels, error.what());
    }
  }
  for (const std::string& warning : reader.warnings()) print_warning(warning);
  if (table.frames[0].empty())
    print_warning(command.labels + ": every label within the image is 0");
  return table;
}

}  // namespace

bool asks_for_stats(const Arguments& arguments) {
  if (arguments.empty() || arguments[0] != "stats") return false;
  // To filter an input of that name takes an output, and this command has none.
  const auto is_output = [](const std::string& word) {
    return detail::starts_with(word, "-o") || detail::starts_with(word, "--output");
  };
  std::error_code unreadable;
  return !std::filesystem::exists(arguments[0], unreadable) ||
         std::none_of(arguments.begin(), arguments.end(), is_output);
}

std::string stats_help() {
  StatsCommand unused;
  return wrapped(
             "Measure an image under each label: voxels, volume in mm3, mean, sd, min, max, "
             "median, "
             "centroid in RAS mm, and bounds as first and last index. NaN is left out of the "
             "intensities. A series is measured frame by frame.") +
         "\n\nUsage: volfilt stats IMAGE [OPTION...]\n\nOptions:\n" + help_rows(unused.options()) +
         "\nExamples:\n  volfilt stats ct.nii.gz --labels organs.nii.gz --csv\n";
}

void print_stats(const Arguments& arguments) {
  const StatsCommand command = parse(arguments);
  StatsTable table;
  cpu::on_own_tasks(command.shared.threads, [&] { table = measure(command); });
  const auto format = command.as_json ? as_json : command.as_csv ? as_csv : as_columns;
  std::fputs(format(table).c_str(), stdout);
}

}  // namespace volfilt::cli
