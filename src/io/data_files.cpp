#include "io/data_files.h"

#include <algorithm>
#include <utility>

#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

class DataFiles final : public ByteSource {
 public:
  DataFiles(std::vector<std::string> paths, std::int64_t bytes_each, OpenVoxels open)
      : paths_(std::move(paths)), bytes_each_(bytes_each), open_(std::move(open)) {
    for (const std::string& path : paths_) {
      naming_file(path, [&] { open_(path, 0, bytes_each_)->require(bytes_each_); });
    }
  }

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    count = std::min(count, most_left());
    for (std::int64_t done = 0; done < count;) {
      const std::string& path = paths_[position_ / bytes_each_];
      const std::int64_t left_in_file = bytes_each_ - position_ % bytes_each_;
      const std::int64_t part = std::min(count - done, left_in_file);
      naming_file(path, [&] {
        if (left_in_file == bytes_each_) current_ = open_(path, 0, bytes_each_);
        current_->read(static_cast<char*>(buffer) + done, part);
        if (part == left_in_file) current_->finish();
      });
      done += part;
      position_ += part;
    }
    return count;
  }

  std::int64_t most_left() const override {
    return static_cast<std::int64_t>(paths_.size()) * bytes_each_ - position_;
  }

 private:
  template <class Work>
  static void naming_file(const std::string& path, const Work& work) {
    try {
      work();
    } catch (const Error& error) {
      throw Error("data file " + path + ": " + error.what());
    }
  }

  std::vector<std::string> paths_;
  std::int64_t bytes_each_;
  OpenVoxels open_;
  std::unique_ptr<ByteSource> current_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> data_files(std::vector<std::string> paths, std::int64_t bytes_each,
                                       OpenVoxels open) {
  return std::make_unique<DataFiles>(std::move(paths), bytes_each, std::move(open));
}

void take_voxels(StoredVolume& volume, const std::vector<std::string>& paths,
                 std::int64_t header_end, const OpenVoxels& open, const std::string& fields) {
  std::vector<std::string>& files = volume.info.files;
  std::int64_t bytes = stored_bytes(volume.info);
  std::int64_t held = 0;
  if (paths.empty()) {
    volume.voxels = open(files[0], header_end, bytes);
    volume.voxels->require(bytes);
    held = volume.voxels->most_left();
  } else {
    bytes /= static_cast<std::int64_t>(paths.size());
    volume.voxels = data_files(paths, bytes, open);
    held = fields.empty() ? 0 : open(paths[0], 0, bytes)->most_left();
    files.insert(files.end(), paths.begin(), paths.end());
  }
  // These headers are often typed, and a wrong size or type reads as a scrambled image.
  if (!fields.empty() && held > bytes)
    volume.warnings.push_back(
        detail::text("only ", bytes, " of ", held, " bytes are read; check ", fields));
}

}  // namespace volfilt::io
