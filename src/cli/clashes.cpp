#include "cli/clashes.h"

#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <optional>
#include <set>
#include <utility>

#include "io/data_names.h"
#include "io/formats.h"
#include "io/strings.h"
#include "volfilt/detail/text.h"

namespace volfilt::cli {
namespace {

namespace fs = std::filesystem;
using detail::text;

/// Formats whose voxels may lie in another file than their header.
constexpr std::array<const char*, 8> kDetachedFormats = {".mha", ".mhd",    ".nrrd", ".nhdr",
                                                         ".hdr", ".hdr.gz", ".img",  ".img.gz"};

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
  std::vector<std::string> files = io::data_paths_for(path);
  files.insert(files.begin(), path);
  return files;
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

void check_among_inputs(const std::vector<Paths>& batch) {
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
    std::error_code unreadable;
    const bool is_folder = fs::is_directory(paths.input, unreadable);
    check(is_folder ? files_in(paths.input) : files_read(paths.input), "is an input");
    check(files_written({paths.input, paths.output, "", paths.side_outputs}), "is an output");
  }
  for_each_side_file(steps, batch, [&](const Step& step, const std::string& path) {
    check(files_read(path), step.name() + " reads");
  });
}

}  // namespace

void check_clashes(const std::vector<Paths>& batch, const std::vector<Step>& steps) {
  for (const Paths& paths : batch) check_side_outputs(paths);
  check_side_files(batch, steps);
  check_previews(batch, steps);
  if (batch.size() > 1) check_among_inputs(batch);
}

}  // namespace volfilt::cli
