#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/byte_source.h"

namespace volfilt::io::meta {

/// In the order of `VoxelType`.
inline constexpr std::array<std::string_view, 10> kElementTypes = {
    "MET_UCHAR", "MET_CHAR",       "MET_USHORT",    "MET_SHORT", "MET_UINT",
    "MET_INT",   "MET_ULONG_LONG", "MET_LONG_LONG", "MET_FLOAT", "MET_DOUBLE"};

/// One `Key = value` line. Its conversions throw `Error`, naming the key.
struct Field {
  std::string key;
  std::string value;

  bool flag() const;
  std::vector<double> numbers(std::size_t count) const;
  std::vector<std::int64_t> integers(std::size_t count) const;
};

/// The text of a MetaImage header, in any order of keys, letter case, line ending and encoding.
class Header {
 public:
  explicit Header(ByteSource& source);

  /// The field under any of its names, or null. Throws if two lines give it different values.
  const Field* find(std::initializer_list<std::string_view> names) const;

  /// Throws if the field is missing.
  const Field& at(std::string_view name) const;

  /// Where the voxels start, if they follow the header in its file.
  std::optional<std::int64_t> local_offset() const { return local_offset_; }

  /// The lines after `ElementDataFile = LIST`, if it says so.
  const std::optional<std::vector<std::string>>& listed_files() const { return listed_files_; }

 private:
  std::vector<Field> fields_;
  std::optional<std::int64_t> local_offset_;
  std::optional<std::vector<std::string>> listed_files_;
};

}  // namespace volfilt::io::meta
