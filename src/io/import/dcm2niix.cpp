#include "io/import/dcm2niix.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <system_error>

#include "io/import/syntax.h"
#include "volfilt/detail/text.h"

namespace volfilt::io::import {
namespace {

namespace fs = std::filesystem;
using detail::text;

/// A private folder. Signals wait while it lives, so that the patient's voxels never stay in it.
class Scratch {
 public:
  Scratch() : path_(fs::temp_directory_path() / "volfilt-XXXXXX") {
    sigset_t all;
    sigfillset(&all);
    ::sigprocmask(SIG_BLOCK, &all, &signals_before_);
    if (::mkdtemp(path_.data()) == nullptr)
      throw Error("cannot make a folder for dcm2niix; set TMPDIR: " +
                  std::generic_category().message(errno));
  }
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  ~Scratch() {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
    ::sigprocmask(SIG_SETMASK, &signals_before_, nullptr);
  }

  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

  /// Runs a program that takes signals as usual and prints to "log". Returns whether it succeeded.
  bool run(std::vector<std::string> words) const {
    std::vector<char*> arguments(words.size() + 1);
    std::transform(words.begin(), words.end(), arguments.begin(),
                   [](std::string& word) { return word.data(); });
    posix_spawnattr_t settings;
    posix_spawnattr_init(&settings);
    posix_spawnattr_setsigmask(&settings, &signals_before_);
    posix_spawnattr_setflags(&settings, POSIX_SPAWN_SETSIGMASK);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, (*this / "log").c_str(),
                                     O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    pid_t id = 0;
    const int code =
        posix_spawnp(&id, arguments[0], &actions, &settings, arguments.data(), environ);
    posix_spawn_file_actions_destroy(&actions);
    posix_spawnattr_destroy(&settings);
    if (code != 0) {
      throw Error(
          "a mosaic, or a series of several volumes, needs dcm2niix on the PATH; install it with "
          "'apt-get install dcm2niix' or 'conda install -c conda-forge dcm2niix'");
    }
    int status = 0;
    return ::waitpid(id, &status, 0) == id && status == 0;
  }

 private:
  std::string path_;
  sigset_t signals_before_{};
};

/// The lines of its log that hold any of these words.
std::vector<std::string> lines_with(const std::string& log,
                                    std::initializer_list<const char*> words) {
  std::vector<std::string> found;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    if (std::any_of(words.begin(), words.end(),
                    [&](const char* word) { return line.find(word) != std::string::npos; }))
      found.push_back("dcm2niix says: " + line);
  }
  return found;
}

std::vector<Total> totals_in(const std::string& path) {
  const StoredVolume volume = nifti::open(path, Content::Scalars);
  const VolumeInfo& info = volume.info;
  std::vector<Total> totals(info.size.z * info.frames);
  std::vector<char> plane(info.size.x * info.size.y * size_of(info.stored_type));
  for (Total& total : totals) {
    volume.voxels->read(plane.data(), static_cast<std::int64_t>(plane.size()));
    total.add(plane.data(), info.stored_type, info.size.x * info.size.y, volume.scaling);
  }
  return totals;
}

std::vector<Conversion::Part> parts_in(const std::string& folder) {
  std::vector<Conversion::Part> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder)) {
    const std::string name = entry.path().stem();
    const bool is_resampled =
        name.find("_Tilt") != std::string::npos || name.find("_Eq") != std::string::npos;
    if (entry.path().extension() != ".nii" || is_resampled) continue;
    const std::size_t end = std::min(name.find('_'), name.size());
    parts.push_back({name.substr(std::min(end + 1, name.size())),
                     to_number<int>(name.substr(0, end)),
                     nifti::open(entry.path(), Content::Scalars), totals_in(entry.path())});
  }
  std::sort(parts.begin(), parts.end(), [](const auto& a, const auto& b) {
    return a.name == b.name ? a.instance < b.instance
                            : ::strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  return parts;
}

}  // namespace

void Total::add(const void* stored, VoxelType type, std::int64_t count, Scaling scaling) {
  visit_type(type, [&](auto zero) {
    std::for_each_n(static_cast<const decltype(zero)*>(stored), count, [&](auto v) {
      const double product = static_cast<double>(v) * scaling.slope;
      if (!std::isfinite(product)) return;
      sum += product + scaling.intercept;
      magnitude += std::abs(product) + std::abs(scaling.intercept);
    });
  });
}

Conversion run_dcm2niix(const std::vector<DicomFile>& files) {
  const Scratch scratch;
  fs::create_directory(scratch / "in");
  fs::create_directory(scratch / "out");
  for (std::size_t i = 0; i < files.size(); ++i) {
    const std::string name = scratch / text("in/", i, ".dcm");
    if (const std::string recoded = syntax_of(files[i].path).recoded; !recoded.empty()) {
      std::ofstream(name, std::ios::binary) << recoded;
    } else {
      fs::create_symlink(fs::absolute(files[i].path), name);
    }
  }
  // With none of the user's settings, no side file, no turn of the axes, and values as RescaleSlope
  // gives them.
  if (!scratch.run({"dcm2niix", "-g", "i", "-b", "n", "-z", "n", "-l", "o", "-p", "n", "-x", "i",
                    "-f", "%r", "-o", scratch / "out", scratch / "in"})) {
    const std::vector<std::string> causes = lines_with(scratch / "log", {"Error", "nsupported"});
    return {{}, {}, causes.empty() ? "dcm2niix failed on it" : causes[0]};
  }
  try {
    return {parts_in(scratch / "out"),
            lines_with(scratch / "log",
                       {"flipped", "Missing", "volumes varies", "Discrepancy", "different order"}),
            ""};
  } catch (const Error&) {
    return {{}, {}, "dcm2niix finds no geometry for it"};
  }
}

}  // namespace volfilt::io::import
