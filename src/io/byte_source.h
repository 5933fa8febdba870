#pragma once

#include <cstdint>
#include <memory>
#include <string>

namespace volfilt::io {

/// The libraries that decompress count in 32 bits.
constexpr std::int64_t kMaxBytesPerCall = 1 << 30;

/// Bytes that are read once, from front to back. Failures throw `Error`.
class ByteSource {
 public:
  ByteSource() = default;
  ByteSource(const ByteSource&) = delete;
  ByteSource& operator=(const ByteSource&) = delete;
  virtual ~ByteSource() = default;

  /// Returns the bytes read, which are fewer than `count` only at the end.
  virtual std::int64_t read_up_to(void* buffer, std::int64_t count) = 0;

  /// No more than this is left. It is exact for a plain file.
  virtual std::int64_t most_left() const = 0;

  /// Verifies what was read, where the format can. Call it after the last read.
  virtual void finish() {}

  // These throw if the source ends too soon.
  void read(void* buffer, std::int64_t count);
  void skip(std::int64_t count);

  /// Reads to the end, and returns how many bytes that took.
  std::int64_t drain();

  /// Throws if anything is left.
  void refuse_surplus();

  /// Throws if `count` bytes cannot be left, so that no memory is taken on a header's word alone.
  void require(std::int64_t count) const;
};

/// A regular file that is not empty.
class FileSource final : public ByteSource {
 public:
  explicit FileSource(const std::string& path);
  ~FileSource() override;

  std::int64_t read_up_to(void* buffer, std::int64_t count) override;
  std::int64_t most_left() const override { return size_ - position_; }

  void seek(std::int64_t position);
  bool at_gzip_magic();

 private:
  int descriptor_;
  std::int64_t size_ = 0;
  std::int64_t position_ = 0;
};

/// What `finish` does if the data go on after the last read.
enum class Surplus { Ignore, Refuse };

/// What the rest of `file` inflates to. It holds a zlib stream, or one or more gzip members.
std::unique_ptr<ByteSource> inflated(std::unique_ptr<FileSource> file,
                                     Surplus surplus = Surplus::Ignore);

/// The same for a deflate stream with no header or checksum.
std::unique_ptr<ByteSource> inflated_bare(std::unique_ptr<FileSource> file);

/// The same for one or more bzip2 streams. It refuses a surplus.
std::unique_ptr<ByteSource> bunzipped(std::unique_ptr<FileSource> file);

bool file_exists(const std::string& path);

}  // namespace volfilt::io
