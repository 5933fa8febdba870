#pragma once

#include <algorithm>
#include <cstring>

#include "io/formats.h"

namespace volfilt::io::import {

/// The voxels of a volume, made a plane at a time.
class PlaneSource : public ByteSource {
 public:
  explicit PlaneSource(const VolumeInfo& info)
      : bytes_(stored_bytes(info)),
        bytes_each_(info.size.x * info.size.y * size_of(info.stored_type)) {}

  std::int64_t read_up_to(void* buffer, std::int64_t count) final {
    count = std::min(count, most_left());
    for (std::int64_t done = 0; done < count;) {
      const std::int64_t offset = position_ % bytes_each_;
      if (offset == 0) current_ = plane(position_ / bytes_each_);
      const std::int64_t part = std::min(count - done, bytes_each_ - offset);
      std::memcpy(static_cast<char*>(buffer) + done, current_ + offset, part);
      done += part;
      position_ += part;
    }
    return count;
  }

  std::int64_t most_left() const final { return bytes_ - position_; }

 protected:
  std::int64_t bytes_each() const { return bytes_each_; }

 private:
  /// It is valid until the next call.
  virtual const char* plane(std::int64_t number) = 0;

  std::int64_t bytes_;
  std::int64_t bytes_each_;
  std::int64_t position_ = 0;
  const char* current_ = nullptr;
};

}  // namespace volfilt::io::import
