#include <algorithm>
#include <charconv>
#include <filesystem>
#include <limits>
#include <optional>

#include "io/deflate_writer.h"
#include "io/formats.h"
#include "io/meta/data.h"
#include "io/meta/header.h"
#include "io/output_file.h"
#include "io/strings.h"
#include "volfilt/error.h"

namespace volfilt::io::meta {
namespace {

/// Each number in the fewest digits that read back exactly.
template <class Number>
std::string line(std::string key, const std::vector<Number>& numbers, std::size_t count) {
  key += " =";
  for (std::size_t i = 0; i < count; ++i) {
    std::array<char, 32> digits{};
    std::to_chars(digits.data(), digits.data() + digits.size() - 1, numbers[i] + 0);
    key.append(" ").append(digits.data());
  }
  return key + "\n";
}

/// A 2D header has no room for a slice's tilt or height, so such a slice is written as 3D.
std::size_t dimensions_for(const VolumeInfo& info) {
  const auto [x, y, z] = info.affine.axes();
  const bool in_plane = x[2] == 0 && y[2] == 0 && info.affine.shift[2] == 0;
  return std::max(info.dimensions, in_plane || !info.oriented ? 2 : 3);
}

/// Its length does not depend on `compressed_bytes`, so that it can be written again over itself.
std::string header_text(const VolumeInfo& info, const std::string& data_file,
                        std::optional<std::int64_t> compressed_bytes) {
  const std::size_t count = dimensions_for(info);
  const std::array<Vector3, 3> directions = info.affine.directions();
  std::vector<double> matrix;
  for (std::size_t axis = 0; axis < count; ++axis) {
    for (std::size_t row = 0; row < count; ++row) {
      matrix.push_back(info.oriented && axis < 3 && row < 3 ? swap_ras_lps(directions[axis])[row]
                                                            : axis == row);
    }
  }
  const Vector3 origin = info.oriented ? swap_ras_lps(info.affine.shift) : info.affine.shift;
  const Spacing spacing = info.affine.spacing();
  const double interval = info.frame_interval > 0 ? info.frame_interval : 1;

  std::string text = "ObjectType = Image\nNDims = " + std::to_string(count) + "\n";
  text += "BinaryData = True\nBinaryDataByteOrderMSB = False\n";
  if (compressed_bytes) {
    std::string digits = std::to_string(*compressed_bytes);
    digits.resize(std::numeric_limits<std::int64_t>::digits10, ' ');
    text += "CompressedData = True\nCompressedDataSize = " + digits + "\n";
  } else {
    text += "CompressedData = False\n";
  }
  text += line("TransformMatrix", matrix, matrix.size());
  text += line<double>("Offset", {origin[0], origin[1], origin[2], info.first_frame_time}, count);
  text += line<double>("ElementSpacing", {spacing[0], spacing[1], spacing[2], interval}, count);
  text +=
      line<std::int64_t>("DimSize", {info.size.x, info.size.y, info.size.z, info.frames}, count);
  text.append("ElementType = ").append(kElementTypes[static_cast<int>(info.type)]);
  return text + "\nElementDataFile = " + data_file + "\n";
}

std::string data_path_for(const std::string& path, bool compressed) {
  return path.substr(0, path.size() - 4) + (compressed ? ".zraw" : ".raw");
}

/// The name under which every reader finds the data file.
std::string reference_to(const std::string& data_path) {
  const std::string name = name_of(data_path);
  if (name.find_first_of("%\\\r\n") != std::string::npos) {
    throw Error(
        "a .mhd cannot name a data file with a %, a \\ or a line break; rename it or use .mha");
  }
  // ITK skips blanks, = and : before a value, and takes ~ for the start of an absolute path.
  const bool misread =
      starts_with(name, "LIST") || trimmed(name) != name || name.find_first_of("=:~") == 0;
  return misread ? "./" + name : name;
}

void check_spares_input(const std::string& path, const std::string& data_path,
                        const VolumeInfo& info) {
  if (info.files.empty() || same_file(path, info.files[0])) return;
  for (const std::string& file : info.files) {
    if (!same_file(data_path, file)) continue;
    throw Error("its data file would replace " + file + ", part of the input; choose another name");
  }
}

void check_owns_data_file(const std::string& path, const std::string& data_path) {
  std::error_code absent;
  if (std::filesystem::is_symlink(path, absent)) {
    throw Error("a link, which would part the header from its data file; name the link's target");
  }
  if (!file_exists(data_path) || names_data_file(path, data_path)) return;
  throw Error("its data file would replace " + data_path +
              ", which is not part of it; remove that, or choose another name");
}

/// Whether the earlier header's data file, of the other compression, is of no use once that header
/// is replaced. An input that reads it through another header still needs it.
bool is_orphaned(const std::string& other_data, const std::string& path,
                 const std::string& data_path, const VolumeInfo& info) {
  if (!names_data_file(path, other_data) || same_file(other_data, data_path)) return false;
  const auto is_other_data = [&](const std::string& file) { return same_file(file, other_data); };
  if (std::none_of(info.files.begin(), info.files.end(), is_other_data)) return true;
  std::error_code absent;
  return std::filesystem::canonical(path, absent) ==
         std::filesystem::canonical(info.files[0], absent);
}

class Sink final : public VolumeSink {
 public:
  Sink(const std::string& path, const VolumeInfo& info, Compression compression)
      : info_(info), header_(path) {
    const bool compressed = compression != Compression::None;
    if (!info.oriented) {
      warnings.emplace_back(
          "the input stores no orientation, so this gets MetaImage's default, LPS");
    }
    if (has_extension(path, ".mhd")) {
      const std::string data_path = data_path_for(path, compressed);
      check_spares_input(path, data_path, info);
      check_owns_data_file(path, data_path);
      data_file_ = reference_to(data_path);
      data_.emplace(data_path);
      const std::string other_data = data_path_for(path, !compressed);
      if (is_orphaned(other_data, path, data_path, info)) data_->supersede(other_data);
    }
    const std::string text =
        header_text(info, data_file_, compressed ? std::optional(0) : std::nullopt);
    header_.write(text.data(), static_cast<std::int64_t>(text.size()));
    voxels_start_ = voxel_file().size();
    if (compressed)
      deflater_.emplace(voxel_file(), DeflateWriter::Wrapper::Zlib, compression, info.type);
  }

  void write(const void* voxels, std::int64_t bytes) override {
    if (deflater_) return deflater_->write(voxels, bytes);
    voxel_file().write(voxels, bytes);
  }

  void commit() override {
    if (deflater_) {
      deflater_->finish();
      header_.overwrite(0, header_text(info_, data_file_, voxel_file().size() - voxels_start_));
    }
    if (data_) return OutputFile::commit({&*data_, &header_});
    OutputFile::commit({&header_});
  }

 private:
  OutputFile& voxel_file() { return data_ ? *data_ : header_; }

  VolumeInfo info_;
  std::string data_file_ = "LOCAL";
  OutputFile header_;
  std::optional<OutputFile> data_;
  std::int64_t voxels_start_ = 0;
  std::optional<DeflateWriter> deflater_;
};

}  // namespace

std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression) {
  return std::make_unique<Sink>(path, info, compression.value_or(Compression::None));
}

}  // namespace volfilt::io::meta
