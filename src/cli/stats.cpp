#include "volfilt/stats.h"

#include <algorithm>
#include <filesystem>

#include "cli/cohort.h"
#include "cli/commands.h"
#include "cli/console.h"
#include "cli/pattern.h"
#include "cli/side_files.h"
#include "cli/stats_formats.h"
#include "cpu/filters.h"
#include "cpu/threads.h"
#include "volfilt/detail/placing.h"
#include "volfilt/detail/strings.h"
#include "volfilt/detail/text.h"
#include "volfilt/memory.h"

namespace volfilt::cli {
namespace {

struct StatsCommand {
  Arguments images;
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
             "Measure under each of its labels but 0 (default: the whole image). {dir}, {name} and "
             "{stem} give each image its own",
             set_labels},
            flag("--json", "Print a list of objects", as_json),
            flag("--csv", "Print comma-separated values, under a header", as_csv),
            *find_option(global, "--series"),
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
  if (files.empty() || std::count(files.begin(), files.end(), "") > 0) {
    throw InvalidArgument("stats takes images: volfilt stats IMAGE... [--labels FILE]");
  }
  if (command.as_json && command.as_csv) throw InvalidArgument("give --json or --csv, not both");
  command.images = files;
  return command;
}

using Warnings = std::vector<std::string>;

/// The labels of each image. A file that they share is read once.
class LabelFiles {
 public:
  explicit LabelFiles(const std::string& name) : name_(name), varies_(is_pattern(name)) {}

  bool varies() const { return varies_; }
  std::string path_for(const std::string& image) const {
    return varies_ ? expand_pattern(name_, image) : name_;
  }

  const SideImage& of(const std::string& image, Warnings& warnings) {
    if (path_for(image) != labels_.place.name) labels_ = read_labels(path_for(image), warnings);
    labels_.can_be_read = false;  // Unlike a mask, they may be empty.
    return labels_;
  }

 private:
  std::string name_;
  bool varies_;
  SideImage labels_;
};

detail::Placed place(const SideImage& labels, const std::string& path, const std::string& series,
                     const io::VolumeInfo& image, Warnings& warnings) {
  detail::Draft draft({image.size, image.type, image.affine, image.oriented});
  try {
    detail::Placed placed = detail::place_mask(labels, draft);
    warnings.insert(warnings.end(), draft.warnings().begin(), draft.warnings().end());
    return placed;
  } catch (const detail::UnfitSide& error) {
    throw with_remedy(error, path, series, draft);
  }
}

SideVolume on_grid(const detail::Placed& placed, const io::VolumeInfo& image) {
  const ConstView& stored = placed.side.view;
  const Box box{{}, image.size};
  if (placed.to_side.only_shifts() && placed.to_side(box) == stored.box) return placed.side;
  const std::shared_ptr<void> memory = allocate_host(box.voxels() * size_of(stored.type));
  const View moved = View::packed(memory.get(), stored.type, box);
  cpu::filter(detail::Rearrange{stored.box, Boundary::Zero, 0, placed.to_side}, stored, moved);
  return {moved, memory};
}

ImageStats measure(const StatsCommand& command, const std::string& path, LabelFiles& files,
                   RunOptions& options) {
  io::VolumeReader reader(path, command.shared.series);
  reader.scale_for(VoxelType::Float64);
  const io::VolumeInfo& info = reader.info();
  Warnings warnings = reader.warnings();
  std::optional<SideVolume> labels;
  if (!command.labels.empty())
    labels =
        on_grid(place(files.of(path, warnings), path, command.shared.series, info, warnings), info);

  ImageStats measured{path, {}, info.oriented};
  for (std::int64_t frame = 0; frame < info.frames; ++frame) {
    const ConstView image = reader.read();
    try {
      StatsReport report =
          stats(image, labels ? std::optional(labels->view) : std::nullopt, info.affine, options);
      if (!report.fallback.empty()) {
        print_warning("used the CPU, because " + report.fallback);
        options.device = Device::cpu();
      }
      measured.frames.push_back(std::move(report.regions));
    } catch (const UnfitData& error) {
      throw io::FileError(files.path_for(path), error.what());
    }
  }
  if (measured.frames[0].empty())
    warnings.push_back(files.path_for(path) + ": every label within the image is 0");
  for (const std::string& warning : warnings) print_warning(warning);
  return measured;
}

/// Before any of several images is measured.
void check_labels(const StatsCommand& command, LabelFiles& files) {
  Warnings warnings;
  if (!files.varies()) {
    files.of("", warnings);
    for (const std::string& warning : warnings) print_warning(warning);
    return;
  }
  check_each(command.images, [&](const std::string& path) {
    const SideImage& labels = files.of(path, warnings);
    if (const auto image = header_of(path, command.shared.series))
      place(labels, path, command.shared.series, *image, warnings);
  });
}

/// Returns the images that failed, each of which has been reported. A single one throws.
Arguments measure_all(const StatsCommand& command, StatsTable& table) {
  RunOptions options{command.shared.device ? *command.shared.device : default_device(),
                     command.shared.threads,
                     0,
                     {}};
  LabelFiles files(command.labels);
  const bool is_batch = command.images.size() > 1;
  table.names_files = is_batch || files.varies();
  if (is_batch && !command.labels.empty()) check_labels(command, files);
  Arguments failed;
  for (const std::string& path : command.images) {
    try {
      table.images.push_back(measure(command, path, files, options));
    } catch (const Error& error) {
      if (!is_batch || dynamic_cast<const DeviceError*>(&error) != nullptr) throw;
      print_error_of(path, error);
      failed.push_back(path);
    }
  }
  return failed;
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
             "median, centroid in RAS mm, and bounds as first and last index. NaN is left out of "
             "the intensities. A series is measured frame by frame.") +
         "\n\nUsage: volfilt stats IMAGE... [OPTION...]\n\nOptions:\n" +
         help_rows(unused.options()) +
         "\nExamples:\n  volfilt stats ct.nii.gz --labels organs.nii.gz --csv\n"
         "  volfilt stats sub-*/anat/*_T1w.nii.gz --labels '{dir}/{stem}_dseg.nii.gz' --csv\n";
}

void print_stats(const Arguments& arguments) {
  const StatsCommand command = parse(arguments);
  StatsTable table;
  Arguments failed;
  cpu::on_own_tasks(command.shared.threads, [&] { failed = measure_all(command, table); });
  const auto format = command.as_json ? as_json : command.as_csv ? as_csv : as_columns;
  std::fputs(format(table).c_str(), stdout);
  if (failed.empty()) return;
  std::string summary = detail::text(table.images.size(), " of ", command.images.size(),
                                     " measured, ", failed.size(), " failed:");
  for (const std::string& path : failed) summary += " " + path;
  throw Error(summary);
}

}  // namespace volfilt::cli
