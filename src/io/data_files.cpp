#include <algorithm>
#include <utility>

#include "io/byte_source.h"
#include "volfilt/error.h"

namespace volfilt::io {
namespace {

class DataFiles final : public ByteSource {
 public:
  DataFiles(std::vector<std::string> paths, std::int64_t bytes_each, OpenFile open)
      : paths_(std::move(paths)), bytes_each_(bytes_each), open_(std::move(open)) {
    for (const std::string& path : paths_) {
      naming_file(path, [&] { open_(path)->require(bytes_each_); });
    }
  }

  std::int64_t read_up_to(void* buffer, std::int64_t count) override {
    count = std::min(count, most_left());
    for (std::int64_t done = 0; done < count;) {
      const std::string& path = paths_[position_ / bytes_each_];
      const std::int64_t left_in_file = bytes_each_ - position_ % bytes_each_;
      const std::int64_t part = std::min(count - done, left_in_file);
      naming_file(path, [&] {
        if (left_in_file == bytes_each_) current_ = open_(path);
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
  OpenFile open_;
  std::unique_ptr<ByteSource> current_;
  std::int64_t position_ = 0;
};

}  // namespace

std::unique_ptr<ByteSource> data_files(std::vector<std::string> paths, std::int64_t bytes_each,
                                       OpenFile open) {
  return std::make_unique<DataFiles>(std::move(paths), bytes_each, std::move(open));
}

}  // namespace volfilt::io
