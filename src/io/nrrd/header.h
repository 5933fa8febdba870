#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/volume_info.h"

namespace volfilt::io::nrrd {

/// The name that we write for each `VoxelType` that a file holds.
inline constexpr std::array<std::string_view, 10> kTypeNames = {
    "uint8", "int8", "uint16", "int16", "uint32", "int32", "uint64", "int64", "float", "double"};

/// In lower case and with no blank, hyphen or underscore, as the format compares names.
std::string plain(std::string_view name);

/// The text of an NRRD header, in any order of fields, letter case, spacing and line ending. Its
/// conversions throw `Error`, naming the field.
class Header {
 public:
  explicit Header(const std::string& path);

  bool has(std::string_view field) const { return fields_.count(plain(field)) > 0; }
  /// Throws if the field is missing.
  const std::string& at(std::string_view field) const;

  // Of a field that is missing, these give empty words, NaN, `otherwise` and empty vectors.
  std::vector<std::string> words(std::string_view field, std::size_t count) const;
  std::vector<double> numbers(std::string_view field, std::size_t count) const;
  std::int64_t integer(std::string_view field, std::int64_t otherwise) const;
  /// Each has `length` components, or none if it is "none".
  std::vector<std::vector<double>> vectors(std::string_view field, std::size_t count,
                                           std::size_t length) const;

  std::vector<std::int64_t> sizes() const;

  /// The lines `key:=value`, with their escapes as they are.
  const KeyValues& pairs() const { return pairs_; }
  /// The lines after `data file: LIST`.
  const std::vector<std::string>& listed_files() const { return listed_files_; }
  bool lists_files() const;

  /// Where voxels that follow the header start.
  std::int64_t end() const { return end_; }

 private:
  enum class BlankLine { Ends, Skipped };

  void read(const std::string& path, BlankLine blank);
  void add(const std::string& line, int number);

  std::map<std::string, std::string> fields_;
  KeyValues pairs_;
  std::vector<std::string> listed_files_;
  std::int64_t end_ = 0;
};

}  // namespace volfilt::io::nrrd
