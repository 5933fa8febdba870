#include <limits>
#include <optional>

#include "io/header_sink.h"
#include "io/header_text.h"
#include "io/meta/data.h"
#include "io/meta/header.h"

namespace volfilt::io::meta {
namespace {

template <class Number>
std::string line(std::string key, const std::vector<Number>& numbers, std::size_t count) {
  key += " =";
  for (std::size_t i = 0; i < count; ++i) key.append(" ").append(exactly(numbers[i]));
  return key + "\n";
}

/// Its length does not depend on `compressed_bytes`, so that it can be written again over itself.
std::string header_text(const VolumeInfo& info, const std::string& data_file,
                        std::optional<std::int64_t> compressed_bytes) {
  const std::size_t count = dimensions_in_header(info);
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

class Sink final : public HeaderSink {
 public:
  Sink(const std::string& path, const VolumeInfo& info, Compression compression,
       const std::optional<DataFile>& data, const std::string& data_file)
      : HeaderSink(path,
                   header_text(info, data_file,
                               compression != Compression::None ? std::optional(0) : std::nullopt),
                   data, info, compression, DeflateWriter::Wrapper::Zlib),
        info_(info),
        data_file_(data_file) {
    if (!info.oriented)
      warnings.emplace_back(
          "the input stores no orientation, so this gets MetaImage's default, LPS");
  }

 private:
  std::string header_for(std::int64_t compressed_bytes) const override {
    return header_text(info_, data_file_, compressed_bytes);
  }

  VolumeInfo info_;
  std::string data_file_;
};

}  // namespace

std::unique_ptr<VolumeSink> create(const std::string& path, const VolumeInfo& info,
                                   std::optional<Compression> compression) {
  const Compression level = compression.value_or(Compression::None);
  const std::optional<DataFile> data = DataFile::beside(path, level, names_data_file);
  return std::make_unique<Sink>(path, info, level, data, data ? reference_to(data->path) : "LOCAL");
}

}  // namespace volfilt::io::meta
