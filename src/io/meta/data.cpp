#include "io/meta/data.h"

#include <algorithm>
#include <utility>

#include "io/data_files.h"
#include "io/data_names.h"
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

  if (const auto& names = header.listed_files()) {
    const std::vector<std::string_view> words = words_of(value);  // "LIST" or "LIST 2D"
    const auto each = words.size() == 2 ? to_number<int>(words[1].substr(0, 1)) : std::nullopt;
    check_file_count(static_cast<std::int64_t>(names->size()),
                     files_needed(info, each.value_or(info.dimensions - 1)));
    std::vector<std::string> paths;
    for (const std::string& name : *names) paths.push_back(locate(folder, name));
    return paths;
  }

  const std::optional<Pattern> pattern = Pattern::parse(value);
  if (!pattern || file_exists(locate(folder, value))) return {locate(folder, value)};
  const std::int64_t needed = files_needed(info, info.dimensions - 1);
  check_file_count(pattern->count().value_or(needed), needed);
  return pattern->files(folder, needed);
}

}  // namespace

void open_voxels(const Header& header, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  const Encoding encoding = encoding_of(header, info.stored_type);
  if (encoding.text) volume.big_endian = false;
  const auto open = [encoding](const auto&... where) { return encoding.open(where...); };
  const std::optional<std::int64_t> offset = header.local_offset();
  take_voxels(volume, offset ? std::vector<std::string>{} : data_paths(header, info),
              offset.value_or(0), open,
              encoding.raw() ? "DimSize, ElementType and HeaderSize" : "");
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
