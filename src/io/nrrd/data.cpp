#include "io/nrrd/data.h"

#include <algorithm>
#include <utility>

#include "io/byte_reader.h"
#include "io/data_files.h"
#include "io/data_names.h"
#include "io/output_file.h"
#include "io/strings.h"
#include "io/text_voxels.h"
#include "volfilt/detail/text.h"
#include "volfilt/error.h"

namespace volfilt::io::nrrd {
namespace {

using detail::text;

/// How each file holds its voxels.
struct Encoding {
  enum class Is { Raw, Text, Gzip, Bzip2 };

  Is is;
  VoxelType type;
  std::int64_t lines;  ///< To skip in the file.
  std::int64_t skip;   ///< Bytes to skip then, once decompressed. -1 puts the voxels at the end.

  std::unique_ptr<ByteSource> open(const std::string& path, std::int64_t start,
                                   std::int64_t bytes) const {
    std::unique_ptr<ByteSource> source = decompressed(path, start);
    std::int64_t before = skip;
    if (skip < 0) {
      const std::int64_t held =
          is == Is::Raw ? source->most_left() : decompressed(path, start)->drain();
      before = std::max<std::int64_t>(0, held - bytes + skip + 1);
    }
    source->skip(before);
    return is == Is::Text ? parsed_text(std::move(source), type) : std::move(source);
  }

 private:
  std::unique_ptr<ByteSource> decompressed(const std::string& path, std::int64_t start) const {
    auto file = std::make_unique<FileSource>(path);
    file->seek(start);
    ByteReader reader(*file);
    for (std::int64_t left = lines; left > 0; reader.advance(1)) {
      if (reader.peek(0) < 0) throw Error("truncated: it has fewer lines than 'line skip' says");
      left -= reader.peek(0) == '\n' || (reader.peek(0) == '\r' && reader.peek(1) != '\n') ? 1 : 0;
    }
    file->seek(start + reader.position());
    if (is == Is::Gzip) return inflated(std::move(file), Surplus::Refuse);
    if (is == Is::Bzip2) return bunzipped(std::move(file));
    return file;
  }
};

Encoding encoding_of(const Header& header, VoxelType type) {
  using Is = Encoding::Is;
  const std::map<std::string, Is> known = {
      {"raw", Is::Raw}, {"txt", Is::Text},  {"text", Is::Text}, {"ascii", Is::Text},
      {"gz", Is::Gzip}, {"gzip", Is::Gzip}, {"bz2", Is::Bzip2}, {"bzip2", Is::Bzip2}};
  const std::string& name = header.at("encoding");
  const auto found = known.find(plain(name));
  if (found == known.end())
    throw Error("unsupported encoding '" + name.substr(0, 40) +
                "'; save it as raw, text, gzip or bzip2");
  const Encoding encoding{found->second, type, header.integer("line skip", 0),
                          header.integer("byte skip", 0)};
  if (encoding.lines < 0 || (encoding.skip < 0 && encoding.is == Is::Text))
    throw Error("'line skip' must be 0 or more, and so must 'byte skip' before text");
  return encoding;
}

/// `axes_each` is how many axes each file holds. With all of them, the files share out the last.
void check_file_count(std::int64_t named, const std::vector<std::int64_t>& sizes,
                      std::optional<int> axes_each) {
  const auto axes = static_cast<int>(sizes.size());
  if (axes_each == axes && named > 0 && sizes.back() % named == 0) return;
  std::int64_t needed = 1;
  for (int axis = std::clamp(axes_each.value_or(axes), 0, axes - 1); axis < axes; ++axis)
    needed *= sizes[axis];
  if (named != needed)
    throw Error(text("'data file' names ", named, " files, but 'sizes' calls for ", needed));
}

std::vector<std::string> data_paths(const Header& header, const std::string& folder) {
  std::string_view value = header.at("data file");
  if (value.empty()) throw Error("'data file' names no file");
  const std::vector<std::string_view> words = words_of(value);
  if (header.lists_files()) {
    std::vector<std::string> paths;
    for (const std::string& name : header.listed_files()) paths.push_back(locate(folder, name));
    check_file_count(static_cast<std::int64_t>(paths.size()), header.sizes(),
                     to_number<int>(words.back()));
    return paths;
  }

  const std::string single = locate(folder, std::string(value));
  const bool has_four_numbers = words.size() > 4 && to_number<int>(words[words.size() - 4]);
  const std::optional<int> axes_each =
      has_four_numbers ? to_number<int>(words.back()) : std::nullopt;
  if (axes_each) value = trimmed(value.substr(0, value.size() - words.back().size()));
  const std::optional<Pattern> pattern = Pattern::parse(value);
  if (!pattern || file_exists(single)) return {single};
  const std::int64_t count = pattern->count().value_or(header.sizes().back());
  check_file_count(count, header.sizes(), axes_each);
  return pattern->files(folder, count);
}

}  // namespace

void open_voxels(const Header& header, StoredVolume& volume) {
  VolumeInfo& info = volume.info;
  const Encoding encoding = encoding_of(header, info.stored_type);
  if (encoding.is != Encoding::Is::Text && size_of(info.stored_type) > 1) {
    const std::string order = plain(header.at("endian"));
    if (order != "big" && order != "little") throw Error("'endian' must be little or big");
    volume.big_endian = order == "big";
  }
  const auto open = [encoding](const auto&... where) { return encoding.open(where...); };
  const bool is_detached = header.has("data file");
  take_voxels(
      volume,
      is_detached ? data_paths(header, folder_of(info.files[0])) : std::vector<std::string>{},
      header.end(), open, encoding.is == Encoding::Is::Raw ? "sizes, type and byte skip" : "");
}

bool names_data_file(const std::string& header_path, const std::string& data_path) {
  try {
    return same_file(locate(folder_of(header_path), Header(header_path).at("data file")),
                     data_path);
  } catch (const Error&) {
    return false;
  }
}

}  // namespace volfilt::io::nrrd
