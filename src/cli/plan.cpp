#include "cli/plan.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "cli/pattern.h"
#include "io/formats.h"
#include "io/output_file.h"
#include "io/strings.h"
#include "io/volume_file.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

namespace fs = std::filesystem;
using detail::text;

/// Formats whose voxels may lie in another file than their header.
constexpr std::array<const char*, 8> kDetachedFormats = {".mha", ".mhd",    ".nrrd", ".nhdr",
                                                         ".hdr", ".hdr.gz", ".img",  ".img.gz"};

fs::file_status status_of(const std::string& path) {
  std::error_code unreadable;  // Whoever opens the file reports that.
  return fs::status(path, unreadable);
}

/// One spelling for all the ways to a file, which need not exist.
std::string real_path(const std::string& path) {
  std::error_code error;
  const fs::path real = fs::weakly_canonical(fs::absolute(path), error);
  return error ? path : real.string();
}

/// What all the links to a file share, hard ones included.
using FileId = std::pair<dev_t, ino_t>;

std::optional<FileId> id_of(const std::string& path) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) return std::nullopt;
  return FileId{status.st_dev, status.st_ino};
}

std::vector<std::string> files_read(const std::string& path) {
  const auto is_named = [&](const char* format) { return io::has_extension(path, format); };
  if (std::none_of(kDetachedFormats.begin(), kDetachedFormats.end(), is_named)) return {path};
  for (const io::Content content : {io::Content::Scalars, io::Content::Displacements}) {
    try {
      return io::open_volume(path, content).info.files;
    } catch (const Error&) {
      // If it is neither, it fails again in its turn.
    }
  }
  return {path};
}

std::vector<std::string> files_of_volume(const std::string& path) {
  const bool is_meta = io::has_extension(path, ".mhd");
  if (!is_meta && !io::has_extension(path, ".nhdr")) return {path};
  return {path, fs::path(path).replace_extension(".raw"),
          fs::path(path).replace_extension(is_meta ? ".zraw" : ".raw.gz")};
}

std::vector<std::string> files_written(const Paths& paths) {
  std::vector<std::string> files = files_of_volume(paths.output);
  for (const std::string& side : paths.side_outputs) {
    for (const std::string& file : files_of_volume(side)) files.push_back(file);
  }
  if (!paths.preview.empty()) files.push_back(paths.preview);
  return files;
}

/// The result may replace its own input, but a step's second output may not.
void check_side_outputs(const Paths& paths) {
  if (paths.side_outputs.empty()) return;
  std::map<std::string, const char*> taken;
  for (const std::string& file : files_read(paths.input)) taken[real_path(file)] = "the input";
  for (const std::string& file : files_of_volume(paths.output))
    taken[real_path(file)] = "the output";
  for (const std::string& side : paths.side_outputs) {
    for (const std::string& file : files_of_volume(side)) {
      const auto [other, is_new] = taken.emplace(real_path(file), "another second output");
      if (is_new) continue;
      throw InvalidArgument(text("the second output ", side, " would replace ", other->second,
                                 "; choose another name"));
    }
  }
}

void check_clashes(const std::vector<Paths>& batch) {
  std::map<std::string, const Paths*> writers;
  for (const Paths& paths : batch) {
    for (const std::string& file : files_written(paths)) {
      const auto [first, is_new] = writers.emplace(real_path(file), &paths);
      if (is_new) continue;
      throw InvalidArgument(text(first->second->input, " and ", paths.input, " would both make ",
                                 file, "; give each its own with {dir} and {name}"));
    }
  }
  for (const Paths& paths : batch) {
    for (const std::string& file : files_read(paths.input)) {
      const auto writer = writers.find(real_path(file));
      if (writer == writers.end() || writer->second == &paths) continue;
      throw InvalidArgument(text("the output of ", writer->second->input, " would replace ", file,
                                 ", which is also an input; leave that out, or change -o"));
    }
  }
}

/// Calls `visit(step, path)` once for each file that a step reads.
template <class Visitor>
void for_each_side_file(const std::vector<Step>& steps, const std::vector<Paths>& batch,
                        const Visitor& visit) {
  for (const Step& step : steps) {
    for (const Step::File& file : step.files()) {
      std::set<std::string> paths;
      for (const Paths& each : batch) paths.insert(file.path_for(each.input));
      for (const std::string& path : paths) visit(step, path);
    }
  }
}

void check_side_files(const std::vector<Paths>& batch, const std::vector<Step>& steps) {
  std::map<std::string, std::string> readers;
  for_each_side_file(steps, batch, [&](const Step& step, const std::string& path) {
    for (const std::string& file : files_read(path)) readers.emplace(real_path(file), step.name());
  });
  if (readers.empty()) return;
  for (const Paths& paths : batch) {
    for (const std::string& file : files_written(paths)) {
      const auto reader = readers.find(real_path(file));
      if (reader == readers.end()) continue;
      throw InvalidArgument(text("the output of ", paths.input, " would replace ", file, ", which ",
                                 reader->second, " reads; choose another name"));
    }
  }
}

/// All that may be a slice, since parsing a DICOM folder to be sure would take long.
std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code unreadable;
  for (const auto& entry : fs::directory_iterator(folder, unreadable)) {
    if (!io::has_extension(entry.path().native(), ".png")) files.push_back(entry.path());
  }
  return files;
}

void check_previews(const std::vector<Paths>& batch, const std::vector<Step>& steps) {
  std::map<std::optional<FileId>, std::string> existing;
  for (const Paths& paths : batch) {
    if (const auto id = id_of(paths.preview)) existing.emplace(id, paths.preview);
  }
  if (existing.empty()) return;

  const auto check = [&](const std::vector<std::string>& files, const std::string& role) {
    for (const std::string& file : files) {
      const auto preview = existing.find(id_of(file));
      if (preview == existing.end()) continue;
      throw InvalidArgument(text("the preview ", preview->second, " is the same file as ", file,
                                 ", which ", role, "; choose another name"));
    }
  };
  for (const Paths& paths : batch) {
    const bool is_folder = fs::is_directory(status_of(paths.input));
    check(is_folder ? files_in(paths.input) : files_read(paths.input), "is an input");
    check(files_written({paths.input, paths.output, "", paths.side_outputs}), "is an output");
  }
  for_each_side_file(steps, batch, [&](const Step& step, const std::string& path) {
    check(files_read(path), step.name() + " reads");
  });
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
  for (const std::string& input : command.inputs)
    check_side_outputs(all.emplace_back(paths_for(command, input)));
  check_side_files(all, command.steps);
  check_previews(all, command.steps);
  if (command.is_batch()) check_clashes(all);

  Plan plan;
  for (const Paths& paths : all) {
    check_folders(paths);
    if (!command.skip_existing || !is_done(paths)) plan.files.push_back(paths);
  }
  plan.skipped = all.size() - plan.files.size();
  return plan;
}

}  // namespace volfilt::cli
