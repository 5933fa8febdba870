// Series of several volumes, and mosaics. Their order is in each vendor's private attributes, which
// dcm2niix knows. Of its files we take only the voxels, the geometry and the time between frames.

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

#include "io/import/readers.h"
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

/// One of its files, such as an echo or the phase. It stays open once it is removed.
struct Part {
  std::string name;             ///< Such as "e2_ph", or empty.
  std::optional<int> instance;  ///< The number of its first image.
  StoredVolume volume;
  std::vector<Total> levels;
};

std::vector<Total> totals_in(const std::string& path) {
  const StoredVolume volume = nifti::open(path, Content::Scalars);
  const VolumeInfo& info = volume.info;
  std::vector<Total> levels(info.size.z);
  std::vector<char> plane(info.size.x * info.size.y * size_of(info.stored_type));
  for (std::int64_t i = 0; i < info.size.z * info.frames; ++i) {
    volume.voxels->read(plane.data(), static_cast<std::int64_t>(plane.size()));
    levels[i % info.size.z].add(plane.data(), info.stored_type, info.size.x * info.size.y,
                                volume.scaling);
  }
  return levels;
}

std::vector<Part> run_dcm2niix(const std::vector<DicomFile>& files,
                               std::vector<std::string>& warnings) {
  const Scratch scratch;
  fs::create_directory(scratch / "in");
  fs::create_directory(scratch / "out");
  for (std::size_t i = 0; i < files.size(); ++i)
    fs::create_symlink(fs::absolute(files[i].path), scratch / text("in/", i, ".dcm"));
  // With none of the user's settings, no side file, no turn of the axes, and values as RescaleSlope
  // gives them.
  if (!scratch.run({"dcm2niix", "-g", "i", "-b", "n", "-z", "n", "-l", "o", "-p", "n", "-x", "i",
                    "-f", "%r", "-o", scratch / "out", scratch / "in"})) {
    const std::vector<std::string> causes = lines_with(scratch / "log", {"Error", "nsupported"});
    throw Error("it is a mosaic or holds several volumes, and " +
                (causes.empty() ? "dcm2niix failed on it" : causes[0]));
  }
  for (std::string& line : lines_with(scratch / "log", {"flipped", "Bogus", "Missing"}))
    warnings.push_back(std::move(line));

  std::vector<Part> parts;
  for (const fs::directory_entry& entry : fs::directory_iterator(scratch / "out")) {
    const std::string name = entry.path().stem();
    const bool is_resampled =
        name.find("_Tilt") != std::string::npos || name.find("_Eq") != std::string::npos;
    if (entry.path().extension() != ".nii" || is_resampled) continue;
    const std::size_t end = std::min(name.find('_'), name.size());
    parts.push_back({name.substr(std::min(end + 1, name.size())),
                     to_number<int>(name.substr(0, end)),
                     nifti::open(entry.path(), Content::Scalars), totals_in(entry.path())});
  }
  std::sort(parts.begin(), parts.end(), [](const Part& a, const Part& b) {
    return a.name == b.name ? a.instance < b.instance
                            : ::strverscmp(a.name.c_str(), b.name.c_str()) < 0;
  });
  return parts;
}

/// Whether the corners of one grid are corners of another, in any order.
bool has_corners_of(const VolumeInfo& grid, const VolumeInfo& other) {
  const AffineMap to_other = other.affine.inverse().after(grid.affine);
  for (int corner = 0; corner < 8; ++corner) {
    PerAxis index{};
    for (int axis = 0; axis < 3; ++axis)
      index[axis] = static_cast<double>((corner >> axis & 1) * (grid.size[axis] - 1));
    const PerAxis there = to_other(index);
    for (int axis = 0; axis < 3; ++axis) {
      const double to_last = there[axis] - static_cast<double>(other.size[axis] - 1);
      if (std::min(std::abs(there[axis]), std::abs(to_last)) > 0.25) return false;
    }
  }
  return grid.size.product() == other.size.product();
}

/// It misplaces the frames of some enhanced files in silence, so each slice must hold what it did.
bool agree_with(const std::vector<Part>& parts, const std::vector<Total>& levels,
                const VolumeInfo& grid) {
  const VolumeInfo& own = parts[0].volume.info;
  if (own.size != grid.size || (grid.oriented && !has_corners_of(own, grid))) return false;
  const bool is_reversed = dot(own.affine.axes()[2], grid.affine.axes()[2]) < 0;
  for (std::size_t z = 0; z < levels.size(); ++z) {
    double sum = 0;
    for (const Part& part : parts) sum += part.levels[is_reversed ? levels.size() - 1 - z : z].sum;
    if (std::abs(sum - levels[z].sum) > 1e-6 * levels[z].magnitude) return false;
  }
  return true;
}

/// The parts end to end. Unless they share a type and a scaling, each is scaled into float32.
class JoinedVoxels final : public ByteSource {
 public:
  JoinedVoxels(std::vector<Part> parts, std::int64_t bytes, bool scales)
      : parts_(std::move(parts)), left_(bytes), scales_(scales) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    std::int64_t done = 0;
    for (; current_ < parts_.size(); ++current_) {
      done += read_from(parts_[current_].volume, static_cast<char*>(buffer) + done, count - done);
      if (done == count) break;
    }
    left_ -= done;
    return done;
  }

  std::int64_t most_left() const override { return left_; }

 private:
  std::int64_t read_from(const StoredVolume& part, void* buffer, std::int64_t bytes) const {
    if (!scales_) return part.voxels->read_up_to(buffer, bytes);
    return visit_type(part.info.stored_type, [&](auto zero) -> std::int64_t {
      std::vector<decltype(zero)> stored(bytes / sizeof(float));
      stored.resize(part.voxels->read_up_to(stored.data(), stored.size() * sizeof(zero)) /
                    sizeof(zero));
      std::transform(stored.begin(), stored.end(), static_cast<float*>(buffer), [&](auto v) {
        return static_cast<double>(v) * part.scaling.slope + part.scaling.intercept;
      });
      return stored.size() * sizeof(float);
    });
  }

  std::vector<Part> parts_;
  std::int64_t left_;
  bool scales_;
  std::size_t current_ = 0;
};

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

bool convert_series(const std::vector<DicomFile>& files, std::int64_t frames,
                    const std::vector<Total>& levels, StoredVolume& volume) {
  std::vector<std::string> warnings;
  std::vector<Part> parts = run_dcm2niix(files, warnings);
  // Beside a diffusion series with a derived volume, it writes one without that.
  const auto whole = std::find_if(parts.begin(), parts.end(), [&](const Part& part) {
    return part.volume.info.frames == frames;
  });
  if (whole != parts.end()) {
    std::iter_swap(parts.begin(), whole);
    parts.resize(1);
  }
  std::int64_t found = 0;
  for (const Part& part : parts) found += part.volume.info.frames;
  const auto is_on_first = [&](const Part& part) {
    const VolumeInfo& first = parts[0].volume.info;
    return part.volume.info.size == first.size && has_corners_of(part.volume.info, first);
  };
  const bool is_whole = found == frames && std::all_of(parts.begin(), parts.end(), is_on_first);
  if (!levels.empty() && !(is_whole && agree_with(parts, levels, volume.info))) return false;
  if (!is_whole)
    throw Error(text("it holds ", frames, " volumes, but dcm2niix finds ", found,
                     ", or not on one grid; files may be missing, or be copies"));
  volume.warnings.insert(volume.warnings.end(), warnings.begin(), warnings.end());

  const StoredVolume& first = parts[0].volume;
  VolumeInfo& info = volume.info;
  bool scales = false;
  std::string names;
  for (const auto& [name, instance, part, totals] : parts) {
    if (!instance && parts.size() > 1)
      throw Error("its volumes share an InstanceNumber, so they have no order");
    scales |= part.info.stored_type != first.info.stored_type ||
              part.scaling.slope != first.scaling.slope ||
              part.scaling.intercept != first.scaling.intercept;
    names += (names.empty() ? "" : ", ") + (name.empty() ? "magnitude" : name);
  }
  const bool is_time = parts[0].name == parts.back().name;
  if (!is_time)
    volume.warnings.push_back("its frames are those of these echoes or parts, in turn: " + names);

  info.size = first.info.size;
  info.frames = frames;
  info.dimensions = frames > 1 ? 4 : 3;
  info.affine = first.info.affine;
  info.oriented = first.info.oriented;
  info.frame_interval = is_time ? first.info.frame_interval : 0;
  info.stored_type = scales ? VoxelType::Float32 : first.info.stored_type;
  volume.scaling = scales ? Scaling{} : first.scaling;
  volume.voxels = std::make_unique<JoinedVoxels>(std::move(parts), stored_bytes(info), scales);
  return true;
}

}  // namespace volfilt::io::import
