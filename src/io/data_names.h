#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// The names by which a header points to the files that hold its voxels.
namespace volfilt::io {

/// The file that a header names. The name may be quoted, or spelled as on Windows.
std::string locate(const std::string& folder, std::string name);

/// Where we write the voxels of a .mhd or a .nhdr: plain, and compressed. Other names have none.
std::vector<std::string> data_paths_for(const std::string& header);

/// `slice.%03d 1 40 1`: a name with a number in it, then the first number, the last and the step.
class Pattern {
 public:
  static std::optional<Pattern> parse(std::string_view value);

  /// How many files it names, if it says.
  std::optional<std::int64_t> count() const;

  /// The first `count`. Throws if one is missing.
  std::vector<std::string> files(const std::string& folder, std::int64_t count) const;

 private:
  std::int64_t step() const { return range_.size() == 3 ? range_[2] : 1; }

  std::string before_;
  std::string after_;
  char fill_ = ' ';
  std::size_t width_ = 0;
  std::vector<std::int64_t> range_;
};

}  // namespace volfilt::io
