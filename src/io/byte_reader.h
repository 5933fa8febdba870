#pragma once

#include <cstdint>
#include <string>

#include "io/byte_source.h"

namespace volfilt::io {

/// A source, byte by byte, for text. It reads ahead of `position`.
class ByteReader {
 public:
  explicit ByteReader(ByteSource& source) : source_(source) {}

  /// The byte that is `ahead` of the position, or -1 past the end.
  int peek(std::size_t ahead) {
    if (next_ + ahead >= buffer_.size()) refill();
    return next_ + ahead < buffer_.size() ? static_cast<unsigned char>(buffer_[next_ + ahead]) : -1;
  }

  /// Moves past bytes that `peek` has shown.
  void advance(int count) {
    next_ += count;
    position_ += count;
  }

  std::int64_t position() const { return position_; }

 private:
  void refill() {
    constexpr std::int64_t kChunk = 1 << 14;
    buffer_.erase(0, next_);
    next_ = 0;
    const std::size_t kept = buffer_.size();
    buffer_.resize(kept + kChunk);
    buffer_.resize(kept + source_.read_up_to(&buffer_[kept], kChunk));
  }

  ByteSource& source_;
  std::string buffer_;
  std::size_t next_ = 0;
  std::int64_t position_ = 0;
};

}  // namespace volfilt::io
