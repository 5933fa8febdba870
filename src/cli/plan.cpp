#include "cli/plan.h"

#include <algorithm>
#include <filesystem>

#include "cli/clashes.h"
#include "cli/pattern.h"
#include "io/output_file.h"
#include "io/strings.h"
#include "io/volume_file.h"

namespace volfilt::cli {
namespace {

namespace fs = std::filesystem;

fs::file_status status_of(const std::string& path) {
  std::error_code unreadable;  // Whoever opens the file reports that.
  return fs::status(path, unreadable);
}

void check_folders(const Paths& paths) {
  // A missing input, whose {dir} may be missing too, fails alone.
  if (!fs::exists(status_of(paths.input))) return;
  std::vector<std::string> files = paths.side_outputs;
  files.insert(files.begin(), {paths.output, paths.preview});
  for (const std::string& file : files) {
    fs::path folder = fs::absolute(io::folder_of(file) + ".").parent_path();
    while (paths.from_patterns.count(file) > 0 && !fs::exists(status_of(folder)))
      folder = folder.parent_path();
    if (fs::is_directory(status_of(folder))) continue;
    throw io::FileError(file, fs::exists(status_of(folder))
                                  ? folder.string() + " is a file, not a folder"
                                  : "its folder does not exist; create it first");
  }
}

Paths paths_for(const FilterCommand& command, const std::string& input) {
  Paths paths{input, "", ""};
  const auto named = [&](const std::string& pattern, const std::string& part = "") {
    std::string path = expand_pattern(for_part(pattern, part), input);
    if (path != pattern) paths.from_patterns.insert(path);
    return path;
  };
  const std::vector<std::string> parts = command.steps.back().parts();
  paths.output = named(command.output, parts.empty() ? "" : parts[0]);
  paths.preview = named(command.preview);
  for (const Step& step : command.steps) {
    for (const Step::File& file : step.outputs()) paths.side_outputs.push_back(named(file.path));
  }
  for (std::size_t i = 1; i < parts.size(); ++i)
    paths.side_outputs.push_back(named(command.output, parts[i]));
  return paths;
}

bool is_done(const Paths& paths) {
  if (io::same_file(paths.input, paths.output)) {
    throw InvalidArgument(paths.input +
                          " is its own output, so --skip-existing cannot tell if it is done");
  }
  const auto exists = [](const std::string& path) { return fs::is_regular_file(status_of(path)); };
  return exists(paths.output) &&
         std::all_of(paths.side_outputs.begin(), paths.side_outputs.end(), exists);
}

}  // namespace

void make_folder_for(const Paths& paths, const std::string& file) {
  std::error_code error;
  if (paths.from_patterns.count(file) > 0) fs::create_directories(io::folder_of(file) + ".", error);
  if (error) throw io::FileError(file, "its folder cannot be made: " + error.message());
}

Plan make_plan(const FilterCommand& command) {
  std::vector<Paths> all;
  all.reserve(command.inputs.size());
  for (const std::string& input : command.inputs) all.push_back(paths_for(command, input));
  check_clashes(all, command.steps);

  Plan plan;
  for (const Paths& paths : all) {
    check_folders(paths);
    if (!command.skip_existing || !is_done(paths)) plan.files.push_back(paths);
  }
  plan.skipped = all.size() - plan.files.size();
  return plan;
}

}  // namespace volfilt::cli
