#pragma once

#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "io/volume_info.h"
#include "volfilt/operations.h"

// The volumes that a step reads beside its input. Every fault throws `io::FileError`.
namespace volfilt::cli {

struct KernelFile {
  explicit KernelFile(const std::string& path);

  Kernel kernel;  ///< In the file's own index order.
  Spacing spacing = {};
  std::vector<std::string> warnings;
};

class MaskFile {
 public:
  /// Refuses a mask with no voxel inside.
  explicit MaskFile(std::string path);

  /// The mask, if it lies on the grid of `input`. Adds what is odd about it to `warnings`.
  SideVolume on_grid_of(const io::VolumeInfo& input, std::vector<std::string>& warnings) const;

 private:
  std::string path_;
  io::VolumeInfo info_;
  SideVolume inside_;
  std::vector<std::string> warnings_;
};

/// A file that is read when it is first needed, and then serves every input of a batch.
template <class File>
class ReadOnce {
 public:
  std::string path;

  const File& get() const {
    const std::lock_guard lock(mutex_);
    if (!file_) file_.emplace(path);
    return *file_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::optional<File> file_;
};

}  // namespace volfilt::cli
