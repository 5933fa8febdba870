#include "io/meta/data.h"

#include <algorithm>
#include <utility>

#include "io/output_file.h"
#include "io/strings.h"
#include "io/text_voxels.h"
#include "volfilt/error.h"

namespace volfilt::io::meta {
namespace {

/// How each file holds its voxels.
struct Encoding {
  VoxelType type;
  bool text;
  bool compressed;
  std::int64_t skip;  ///< Bytes before the voxels, or -1 if the voxels are the file's last bytes.

  bool raw() const { return !text && !compressed; }

  std::unique_ptr<ByteSource> open(const std::string& path, std::int64_t start,
                                   std::int64_t bytes) const {
    auto file = std::make_unique<FileSource>(path);
    file->seek(std::max(start, skip < 0 ? file->most_left() - bytes : skip));
    std::unique_ptr<ByteSource> source =
        compressed ? inflated(std::move(file), Surplus::Refuse) : std::move(file);
    return text ? parsed_text(std::move(source), type) : std::move(source);
  }
};

Encoding encoding_of(const Header& header, VoxelType type) {
  const Field* binary = header.find({"BinaryData"});
  const Field* compressed = header.find({"CompressedData"});
  const Field* skip = header.find({"HeaderSize"});
  const Encoding encoding{type, binary != nullptr && !binary->flag(),
                          compressed != nullptr && compressed->flag(),
                          skip != nullptr ? skip->integers(1)[0] : 0};
  if (encoding.skip < (encoding.raw() ? -1 : 0)) {
    throw Error("HeaderSize must be 0 or more, or -1 with raw voxels");
  }
  return encoding;
}

/// The file that a header names. The name may be quoted, or spelled as on Windows.
std::string locate(const std::string& folder, std::string name) {
  const auto path_of = [&](const std::string& to) { return (to[0] == '/' ? "" : folder) + to; };
  if (file_exists(path_of(name))) return path_of(name);

  if (name.size() > 2 && name.front() == '"' && name.back() == '"') {
    name = name.substr(1, name.size() - 2);
  }
  std::replace(name.begin(), name.end(), '\\', '/');
  std::string from_latin1;
  for (const char c : name) append_utf8(from_latin1, static_cast<unsigned char>(c));
  return path_of(file_exists(path_of(from_latin1)) ? from_latin1 : name);
}

/// `slice.%03d 1 40 1`: a name with a number in it, then the first number, the last and the step.
class Pattern {
 public:
  static std::optional<Pattern> parse(std::string_view value) {
    Pattern pattern;
    for (std::size_t blank = 0; pattern.range_.size() < 3;
         value = trimmed(value.substr(0, blank))) {
      blank = value.find_last_of(kBlanks);
      const auto number = to_number<int>(value.substr(blank + 1));
      if (blank == std::string_view::npos || !number) break;
      pattern.range_.insert(pattern.range_.begin(), *number);
    }
    const std::size_t percent = value.find('%');
    if (percent == std::string_view::npos) return std::nullopt;
    const std::size_t letter = value.find_first_not_of("0123456789", percent + 1);
    if (letter > percent + 3 || letter >= value.size() ||
        std::string_view("diu").find(value[letter]) == std::string_view::npos) {
      return std::nullopt;
    }
    pattern.before_ = value.substr(0, percent);
    pattern.after_ = value.substr(letter + 1);
    pattern.fill_ = value[percent + 1] == '0' ? '0' : ' ';
    pattern.width_ = to_number<int>(value.substr(percent + 1, letter - percent - 1)).value_or(0);
    return pattern;
  }

  /// How many files it names, if it says.
  std::optional<std::int64_t> count() const {
    if (step() == 0) throw Error("the step of the ElementDataFile pattern is 0");
    if (range_.size() < 2) return std::nullopt;
    return std::max<std::int64_t>(0, (range_[1] - range_[0]) / step() + 1);
  }

  std::string name(std::int64_t index) const {
    std::string number = std::to_string((range_.empty() ? 1 : range_[0]) + index * step());
    number.insert(0, width_ - std::min(width_, number.size()), fill_);
    return before_ + number + after_;
  }

 private:
  std::int64_t step() const { return range_.size() == 3 ? range_[2] : 1; }

  std::string before_;
  std::string after_;
  char fill_ = ' ';
  std::size_t width_ = 0;
  std::vector<std::int64_t> range_;
};

/// How many files it takes if each holds the first `dimensions` axes.
std::int64_t files_needed(const VolumeInfo& info, int dimensions) {
  std::int64_t count = dimensions < 4 ? info.frames : 1;
  for (int axis = dimensions; axis < 3; ++axis) count *= info.size[axis];
  return count;
}

void check_file_count(std::int64_t named, std::int64_t needed) {
  if (named == needed) return;
  throw Error("ElementDataFile names " + std::to_string(named) +
              " slice files, but DimSize calls for " + std::to_string(needed));
}

std::vector<std::string> data_paths(const Header& header, const VolumeInfo& info) {
  const std::string& value = header.at("ElementDataFile").value;
  if (value.empty()) throw Error("ElementDataFile names no file");
  const std::string folder = folder_of(info.files[0]);
  std::vector<std::string> paths;

  if (const auto& names = header.listed_files()) {
    const std::vector<std::string_view> words = words_of(value);  // "LIST" or "LIST 2D"
    const auto each = words.size() == 2 ? to_number<int>(words[1].substr(0, 1)) : std::nullopt;
    check_file_count(static_cast<std::int64_t>(names->size()),
                     files_needed(info, each.value_or(info.dimensions - 1)));
    for (const std::string& name : *names) paths.push_back(locate(folder, name));
    return paths;
  }

  const std::optional<Pattern> pattern = Pattern::parse(value);
  if (!pattern || file_exists(locate(folder, value))) return {locate(folder, value)};
  const std::int64_t needed = files_needed(info, info.dimensions - 1);
  check_file_count(pattern->count().value_or(needed), needed);
  // Stopping at the first missing file bounds the list, whatever the header claims.
  for (std::int64_t i = 0; i < needed && (i == 0 || file_exists(paths.back())); ++i) {
    paths.push_back(locate(folder, pattern->name(i)));
  }
  if (!file_exists(paths.back())) throw Error("data file " + paths.back() + " is missing");
  return paths;
}

}  // namespace

void open_voxels(const Header& header, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  const Encoding encoding = encoding_of(header, info.stored_type);
  if (encoding.text) volume.big_endian = false;
  std::int64_t bytes = stored_bytes(info);
  std::int64_t held = 0;

  if (const auto offset = header.local_offset()) {
    volume.voxels = encoding.open(info.files[0], *offset, bytes);
    volume.voxels->require(bytes);
    held = volume.voxels->most_left();
  } else {
    const std::vector<std::string> paths = data_paths(header, info);
    bytes /= static_cast<std::int64_t>(paths.size());
    const auto open_file = [=](const std::string& path) { return encoding.open(path, 0, bytes); };
    volume.voxels = data_files(paths, bytes, open_file);
    held = open_file(paths[0])->most_left();
    info.files.insert(info.files.end(), paths.begin(), paths.end());
  }

  // These headers are often typed, and a wrong size or type reads as a scrambled image.
  if (encoding.raw() && held > bytes) {
    volume.warnings.push_back("only " + std::to_string(bytes) + " of " + std::to_string(held) +
                              " bytes are read; check DimSize, ElementType and HeaderSize");
  }
}

bool names_data_file(const std::string& header_path, const std::string& data_path) {
  try {
    FileSource file(header_path);
    const std::string name = Header(file).at("ElementDataFile").value;
    return same_file(locate(folder_of(header_path), name), data_path);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace volfilt::io::meta
