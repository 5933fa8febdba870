#pragma once

#include <memory>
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

/// A file that an option names. It is read once, and serves every input of a batch.
template <class File>
class SideFile {
 public:
  std::string path;

  void read() { file_ = std::make_unique<File>(path); }
  const File& get() const { return *file_; }

 private:
  std::unique_ptr<const File> file_;
};

}  // namespace volfilt::cli
